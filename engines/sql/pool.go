package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	maxIdleConnections = 5
	// closeTime is how long a server gets to answer a driver's log-off.
	closeTime = time.Second
)

// Dial opens a socket to the server.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Driver says how to connect to a server.
type Driver struct {
	// Connector returns a connector that opens its sockets with dial.
	Connector func(dial Dial) (driver.Connector, error)
	// HeedsContext is for a driver whose every call returns when its context ends. Such a driver need not use
	// dial. Any other is given a context that never ends, and is interrupted by closing its socket.
	HeedsContext bool
}

// Pool holds the connections to a server, and ends each call when its context does.
//
// database/sql cannot do that. It passes a driver no context for a commit, a rollback or a close. And when a
// context ends, some drivers ask the server to stop, and then wait for its answer. So the pool closes the
// call's socket. To know which socket that is, it gives each connection a sql.DB of its own.
type Pool struct {
	driver   Driver
	idleTime time.Duration

	mu   sync.Mutex
	idle []*connection
}

// NewPool returns an empty pool, for a server that may drop a connection which is idle for timeout.
func NewPool(driver Driver, timeout time.Duration) *Pool {
	return &Pool{driver: driver, idleTime: max(timeout/2, time.Second)}
}

// Do lends call a connection, and the context to use on it.
func (p *Pool) Do(ctx context.Context, call func(context.Context, *sql.DB) error) error {
	lent, err := p.borrow(ctx)
	if err != nil {
		return err
	}
	defer lent.giveBack()
	return call(lent.ctx, lent.db)
}

// loan is a connection that has one user until giveBack is called. Further calls to giveBack do nothing.
type loan struct {
	ctx      context.Context
	db       *sql.DB
	giveBack func()
}

func (p *Pool) borrow(ctx context.Context) (loan, error) {
	if err := ctx.Err(); err != nil {
		return loan{}, err
	}
	c, err := p.take()
	if err != nil {
		return loan{}, err
	}
	stopWatching := context.AfterFunc(ctx, c.interrupt)
	if !p.driver.HeedsContext {
		ctx = context.WithoutCancel(ctx)
	}
	return loan{ctx: ctx, db: c.db, giveBack: sync.OnceFunc(func() {
		interrupted := !stopWatching()
		if interrupted || !p.keep(c) {
			_ = c.close() // the call has its own result
		}
	})}, nil
}

// take prefers the connection that was used last, so that the others can time out when idle.
func (p *Pool) take() (*connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		c := p.idle[last]
		p.idle = p.idle[:last]
		return c, nil
	}
	c := &connection{}
	connector, err := p.driver.Connector(c.dial)
	if err != nil {
		return nil, err
	}
	c.alive, c.end = context.WithCancel(context.Background())
	c.db = sql.OpenDB(connector)
	c.db.SetConnMaxIdleTime(p.idleTime)
	return c, nil
}

func (p *Pool) keep(c *connection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == maxIdleConnections {
		return false
	}
	p.idle = append(p.idle, c)
	return true
}

// Close is called once every connection has been given back.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures := make([]error, len(p.idle))
	var closing sync.WaitGroup
	for i, c := range p.idle {
		closing.Go(func() { failures[i] = c.close() })
	}
	closing.Wait()
	p.idle = nil
	return errors.Join(failures...)
}

// connection is a sql.DB with one user at a time, and so with one socket. The sql.DB replaces a socket
// that is broken or has been idle too long.
type connection struct {
	db *sql.DB
	// alive ends when the connection is interrupted.
	alive context.Context
	end   context.CancelFunc

	mu     sync.Mutex
	socket net.Conn
}

func (c *connection) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// A driver may try again when its socket is closed.
	if c.alive.Err() != nil {
		return nil, net.ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.alive, cancel)
	defer stop()
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c.replaceSocket(socket)
	if c.alive.Err() != nil {
		c.replaceSocket(nil)
		return nil, net.ErrClosed
	}
	return socket, nil
}

// replaceSocket closes the last socket, on which the driver may still be waiting to log off.
func (c *connection) replaceSocket(socket net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.socket != nil {
		c.socket.Close()
	}
	c.socket = socket
}

// interrupt makes the driver's current call fail, and every later one.
func (c *connection) interrupt() {
	c.end()
	c.replaceSocket(nil)
}

func (c *connection) close() error {
	defer c.interrupt()
	limit := time.AfterFunc(closeTime, c.interrupt)
	defer limit.Stop()
	return c.db.Close()
}
