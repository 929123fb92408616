// Package keelsontest runs a real Keelson node inside a test's process, on a loopback port of its own.
// Start with [New]. It links the whole server, so import it from tests only.
package keelsontest

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/cmd/internal/node"
	"github.com/keelson-config/keelson/cmd/internal/settings"
	_ "github.com/keelson-config/keelson/engines/leveldb" // the default engine
	"github.com/keelson-config/keelson/sdk"
)

// Server is a lone node with a temporary data folder. Stop, Restart and Close are for one goroutine at a time.
type Server struct {
	// Client is logged in as the administrator, for publishing what a test needs. Subscribers get a write a moment
	// after it returns; see [Eventually].
	*sdk.Client
	// Address is the HTTP host:port, as KEELSON_ADDR takes it.
	Address string
	// Token is the administrator's, as KEELSON_TOKEN takes it. Password is that of the user admin.
	Token, Password string

	dir string
	// stop is nil while the node is stopped.
	stop func() error
}

// New starts a server that holds the documents, given as NAMESPACE/DATAID and text, and closes it when the test ends.
func New(t testing.TB, documents map[string]string) *Server {
	t.Helper()
	s, err := Start(documents)
	if err != nil {
		t.Fatalf("cannot start Keelson: %v", err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("cannot stop Keelson: %v", err)
		}
	})
	return s
}

// Start is New for a TestMain or an Example. The caller must Close the server.
func Start(documents map[string]string) (*Server, error) {
	dir, err := os.MkdirTemp("", "keelsontest-")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: "127.0.0.1:0", Password: rand.Text(), dir: dir}
	if err = s.Restart(); err == nil {
		err = s.fill(documents)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) fill(documents map[string]string) (err error) {
	if s.Client, err = sdk.New(s.Config()); err != nil {
		return err
	}
	session, err := s.Login(context.Background(), "admin", s.Password)
	if err != nil {
		return err
	}
	s.Token = session.Token
	for doc, text := range documents {
		if _, err := s.Put(context.Background(), doc, text); err != nil {
			return err
		}
	}
	return nil
}

// waitLimit only matters when a test is failing.
const waitLimit = 30 * time.Second

// Eventually waits until a condition holds, and fails the test if that takes over 30 s. A write returns before
// subscribers have received it, so use this between the write and a check of what they hold.
func Eventually(t testing.TB, condition func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(waitLimit); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("the condition has not held in %s", waitLimit)
		}
	}
}

// Config is for the client of the code under test.
func (s *Server) Config() sdk.Config {
	return sdk.Config{Addresses: []string{s.Address}, Token: s.Token}
}

// Stop begins an outage. The data stays.
func (s *Server) Stop() error {
	stop := s.stop
	s.stop = nil
	if stop == nil {
		return nil
	}
	return stop()
}

// Restart runs the node again at the same address, and returns once it takes requests.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	loaded, err := settings.Load(settings.Sources{
		Flags:       map[string]string{"data-dir": s.dir, "listen": s.Address},
		Environment: []string{"KEELSON_ADMIN_PASSWORD=" + s.Password},
	})
	if err != nil {
		return err
	}
	loaded.Tuning.NoSync, loaded.PasswordCost = true, bcrypt.MinCost
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan node.Ready, 1), make(chan error, 1)
	go func() {
		ended <- node.Run(ctx, loaded, slog.New(slog.DiscardHandler), func(state node.Ready) { ready <- state })
	}()
	select {
	case err := <-ended:
		cancel()
		return err
	case state := <-ready:
		s.Address, s.stop = state.Address, func() error {
			cancel()
			return <-ended
		}
		return nil
	}
}

// Close stops the node and removes its data.
func (s *Server) Close() error {
	if s.Client != nil {
		s.Client.Close()
	}
	return errors.Join(s.Stop(), os.RemoveAll(s.dir))
}
