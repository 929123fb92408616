package raft

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"
)

// A package that raft-wal imports takes over the standard logger, and with it slog's default, in any program that links it.
func init() {
	log.SetOutput(os.Stderr)
	log.SetFlags(log.LstdFlags)
}

const repeatPause = 30 * time.Second

// quietHandler lets each message through once in a while, for loops that fail many times a second.
type quietHandler struct {
	slog.Handler
	lastSaid *sync.Map
}

func quiet(logger *slog.Logger) *slog.Logger {
	return slog.New(quietHandler{logger.Handler(), &sync.Map{}})
}

func (h quietHandler) Handle(ctx context.Context, record slog.Record) error {
	if last, said := h.lastSaid.Load(record.Message); said && record.Time.Sub(last.(time.Time)) < repeatPause && record.Level > slog.LevelDebug {
		return nil
	}
	h.lastSaid.Store(record.Message, record.Time)
	return h.Handler.Handle(ctx, record)
}

// librarySink takes the Raft libraries' messages, each one level down: they call a
// follower that is being restarted an error, and the node reports what matters itself.
type librarySink struct {
	alive  context.Context
	logger *slog.Logger
}

func newLibraryLog(alive context.Context, logger *slog.Logger) hclog.Logger {
	intercepted := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	intercepted.RegisterSink(&librarySink{alive, logger})
	return intercepted
}

func isCompacted(argument any) bool {
	err, _ := argument.(error)
	return errors.Is(err, hashiraft.ErrLogNotFound)
}

func (s *librarySink) Accept(_ string, level hclog.Level, message string, args ...any) {
	mapped := slog.LevelDebug
	// A log that a snapshot has replaced is no fault: the library goes on to send the snapshot.
	if level >= hclog.Error && s.alive.Err() == nil && !slices.ContainsFunc(args, isCompacted) {
		mapped = slog.LevelWarn
	}
	s.logger.Log(context.Background(), mapped, "raft: "+message, args...)
}
