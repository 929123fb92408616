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

// A package that raft-wal imports redirects the standard logger, and with it slog's default, in any program that
// links it. This undoes that.
func init() {
	log.SetOutput(os.Stderr)
	log.SetFlags(log.LstdFlags)
}

const repeatInterval = 30 * time.Second

// rateLimitHandler passes each message on at most once in repeatInterval. It is for loops that fail many times a
// second. Debug messages are not limited.
type rateLimitHandler struct {
	slog.Handler
	lastLogged *sync.Map
}

func rateLimited(logger *slog.Logger) *slog.Logger {
	return slog.New(rateLimitHandler{logger.Handler(), &sync.Map{}})
}

func (h rateLimitHandler) Handle(ctx context.Context, record slog.Record) error {
	last, logged := h.lastLogged.Load(record.Message)
	if logged && record.Time.Sub(last.(time.Time)) < repeatInterval && record.Level > slog.LevelDebug {
		return nil
	}
	h.lastLogged.Store(record.Message, record.Time)
	return h.Handler.Handle(ctx, record)
}

// librarySink logs the Raft libraries' errors as warnings, and their other messages at debug level. They report even
// a follower's restart as an error, and the node itself logs what matters.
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
	// An entry that a snapshot has replaced is no fault: the library goes on to send the snapshot.
	if level >= hclog.Error && s.alive.Err() == nil && !slices.ContainsFunc(args, isCompacted) {
		mapped = slog.LevelWarn
	}
	s.logger.Log(context.Background(), mapped, "raft: "+message, args...)
}
