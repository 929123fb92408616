// Package httpconn is the HTTP/1.1 client of every system that is measured over HTTP. Its cost is
// taken from the servers' cores, so it has no pool, no retries and no copy of a reply. Start with [New].
package httpconn

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

// bufferSize lets one system call read most replies.
const bufferSize = 16 << 10

// chunked is how fasthttp gives the length of a reply in chunks.
const chunked = -1

// Conn is one connection, which opens with the first request. It serves one goroutine.
type Conn struct {
	// Header is that of the last reply.
	Header fasthttp.ResponseHeader

	address, headers string
	timeout          time.Duration
	life             context.Context

	socket  net.Conn
	in      *bufio.Reader
	release func() bool
	renewed time.Time
	request []byte
	long    fasthttp.Response
}

// New returns a connection that ends with ctx, and sends the header lines with each request.
// It gives up on a reply after 7/8 of the timeout or more; 0 means never.
func New(ctx context.Context, address string, timeout time.Duration, headers ...string) *Conn {
	c := &Conn{address: address, timeout: timeout, life: ctx, headers: " HTTP/1.1\r\nHost: " + address + "\r\n"}
	for _, line := range headers {
		c.headers += line + "\r\n"
	}
	return c
}

// Do returns the body of a reply with the status 200, which is valid until the next call.
func (c *Conn) Do(method string, target, body []byte) ([]byte, error) {
	reply, err := c.Exchange(method, target, body)
	if status := c.Header.StatusCode(); err == nil && status != http.StatusOK {
		return nil, fmt.Errorf("%s %s: status %d: %.300s", method, target, status, reply)
	}
	return reply, err
}

// Ask decodes a reply of JSON, and closes the connection.
func (c *Conn) Ask(method, target, body string, answer any) error {
	defer c.Close()
	reply, err := c.Do(method, []byte(target), []byte(body))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

// Exchange is Do for any status.
func (c *Conn) Exchange(method string, target, body []byte) (reply []byte, err error) {
	if err = c.send(method, target, body); err == nil {
		reply, err = c.receive()
	}
	// After a failure, a late reply must not pass for that of the next request.
	if err != nil || c.Header.ConnectionClose() {
		c.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, target, err)
	}
	return reply, nil
}

// Stream returns a reply whose body is read as it comes. It ends with the connection.
func (c *Conn) Stream(target []byte) (*bufio.Scanner, error) {
	if err := c.send(http.MethodGet, target, nil); err != nil {
		return nil, err
	}
	reply, err := http.ReadResponse(c.in, nil) //nolint:bodyclose // It ends with the connection.
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: status %d", target, reply.StatusCode)
	}
	return bufio.NewScanner(reply.Body), nil
}

func (c *Conn) open() error {
	socket, err := (&net.Dialer{Timeout: c.timeout}).DialContext(c.life, "tcp", c.address)
	if err == nil {
		c.socket, c.in, c.renewed = socket, bufio.NewReaderSize(socket, bufferSize), time.Time{}
		c.release = context.AfterFunc(c.life, func() { socket.Close() })
	}
	return err
}

func (c *Conn) send(method string, target, body []byte) error {
	if c.socket == nil {
		if err := c.open(); err != nil {
			return err
		}
	}
	if c.timeout > 0 && time.Since(c.renewed) > c.timeout/8 {
		c.renewed = time.Now()
		if err := c.socket.SetDeadline(c.renewed.Add(c.timeout)); err != nil {
			return err
		}
	}
	request := append(append(append(append(c.request[:0], method...), ' '), target...), c.headers...)
	if method != http.MethodGet {
		request = append(strconv.AppendInt(append(request, "Content-Length: "...), int64(len(body)), 10), "\r\n"...)
	}
	c.request = append(append(request, "\r\n"...), body...)
	return c.writeAndWait()
}

// writeAndWait spares the read that would find nothing yet, which is one system call in three.
// It writes after the wait is armed, or the reply could come unnoticed in between.
func (c *Conn) writeAndWait() (err error) {
	raw, err := c.socket.(*net.TCPConn).SyscallConn()
	if err != nil {
		return err
	}
	sent := false
	waitErr := raw.Read(func(uintptr) (done bool) {
		if sent {
			return true
		}
		sent = true
		_, err = c.socket.Write(c.request)
		return err != nil
	})
	return cmp.Or(err, waitErr)
}

func (c *Conn) receive() ([]byte, error) {
	if err := c.Header.Read(c.in); err != nil {
		return nil, err
	}
	if length := c.Header.ContentLength(); length >= 0 && length <= bufferSize {
		body, err := c.in.Peek(length)
		_, _ = c.in.Discard(len(body)) // It is in the buffer.
		return body, err
	}
	c.long.Header.SetContentLength(c.Header.ContentLength())
	if err := c.long.ReadBody(c.in, 0); err != nil {
		return nil, err
	}
	if c.Header.ContentLength() == chunked {
		return c.long.Body(), c.long.Header.ReadTrailer(c.in)
	}
	return c.long.Body(), nil
}

// Close does not prevent a later request, which opens a new connection.
func (c *Conn) Close() {
	if c.socket != nil {
		c.release()
		c.socket.Close()
		c.socket = nil
	}
}
