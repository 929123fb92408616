// Package nodes runs the processes of a cluster on loopback, in a temporary folder. Start with [New].
package nodes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	startTime = time.Minute
	stopTime  = 15 * time.Second
)

// Group is the processes of one cluster, numbered from 0.
type Group struct {
	// Dir goes when the group stops.
	Dir string
	// Clients, Peers and Gossip hold a free address for each node.
	Clients, Peers, Gossip []string

	nodes      []*node
	stopSignal os.Signal
	// stop signals all nodes, and kills those that take over stopTime.
	stop context.CancelFunc
	life context.Context
}

type node struct {
	log     string
	command *exec.Cmd
	exited  chan struct{}
	killed  bool
}

// New prepares for count nodes, with a folder in parent. They get stopSignal from Stop, or when ctx ends.
func New(ctx context.Context, parent string, count int, stopSignal os.Signal) (*Group, error) {
	var addresses []string
	for range 3 * count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	dir, err := os.MkdirTemp(parent, "keelson-load-")
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(ctx)
	return &Group{
		Dir: dir, Clients: addresses[:count], Peers: addresses[count : 2*count], Gossip: addresses[2*count:],
		stopSignal: stopSignal, stop: stop, life: life,
	}, nil
}

// Program returns the absolute path of an executable file.
func Program(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// Port is that of one of a group's addresses.
func Port(address string) string { return address[strings.LastIndex(address, ":")+1:] }

// EnvironmentWithout leaves out a product's own variables, which might lead to a real cluster or database.
func EnvironmentWithout(prefix string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, prefix) })
}

// DataDir is where a node is to keep its files.
func (g *Group) DataDir(node int) string { return filepath.Join(g.Dir, fmt.Sprint("node", node)) }

// Launch starts the next node.
func (g *Group) Launch(line, environment []string) error {
	n, err := g.start(len(g.nodes), line, environment)
	if err == nil {
		g.nodes = append(g.nodes, n)
	}
	return err
}

// Relaunch starts a node that was halted, as it was first started.
func (g *Group) Relaunch(node int) error {
	n, err := g.start(node, g.nodes[node].command.Args, g.nodes[node].command.Env)
	if err == nil {
		g.nodes[node] = n
	}
	return err
}

func (g *Group) start(number int, line, environment []string) (*node, error) {
	n := &node{
		log: g.DataDir(number) + ".log", command: exec.CommandContext(g.life,
			line[0], line[1:]...), exited: make(chan struct{}),
	}
	log, err := os.Create(n.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	n.command.Env, n.command.Stdout, n.command.Stderr, n.command.SysProcAttr = environment, log, log, processAttributes()
	n.command.Cancel, n.command.WaitDelay = func() error { return n.command.Process.Signal(g.stopSignal) }, stopTime
	if err := n.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = n.command.Wait() // failure reports how it ended.
		close(n.exited)
	}()
	return n, nil
}

// failure describes a node that has exited by itself.
func (n *node) failure() error {
	select {
	case <-n.exited:
		if n.killed {
			return nil
		}
		log, _ := os.ReadFile(n.log) // The exit is worth reporting without it.
		return fmt.Errorf("a node ended early (%s); its log ends: %s",
			n.command.ProcessState, bytes.TrimSpace(log[max(0, len(log)-600):]))
	default:
		return nil
	}
}

// Await repeats ready until it succeeds.
func (g *Group) Await(ready func() error) error {
	for deadline := time.Now().Add(startTime); ; time.Sleep(5 * time.Millisecond) {
		err := ready()
		switch {
		case err == nil || g.life.Err() != nil:
			return g.life.Err()
		case slices.ContainsFunc(g.nodes, func(n *node) bool { return n.failure() != nil }):
			return errors.New("the cluster did not start")
		case time.Now().After(deadline):
			return fmt.Errorf("the cluster was not ready in %v: %w", startTime, err)
		}
	}
}

// PID is a node's process.
func (g *Group) PID(node int) int { return g.nodes[node].command.Process.Pid }

// Kill sends SIGKILL, and returns once the node is gone.
func (g *Group) Kill(node int) error { return g.end(node, os.Kill) }

// Halt is Kill with the signal to stop.
func (g *Group) Halt(node int) error { return g.end(node, g.stopSignal) }

func (g *Group) end(node int, signal os.Signal) error {
	n := g.nodes[node]
	if err := n.command.Process.Signal(signal); err != nil {
		return err
	}
	n.killed = true
	select {
	case <-n.exited:
		return nil
	case <-time.After(startTime):
		return fmt.Errorf("a node did not end in %v", startTime)
	}
}

// Stop reports a node that had ended by itself, which spoils whatever was measured.
func (g *Group) Stop() (err error) {
	for _, n := range g.nodes {
		err = cmp.Or(err, n.failure())
	}
	g.stop()
	for _, n := range g.nodes {
		<-n.exited
	}
	return errors.Join(err, os.RemoveAll(g.Dir))
}
