package plugins

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keelson-config/keelson/core"
)

const (
	// maxLineBytes bounds what a plugin that prints no newline can make the host hold.
	maxLineBytes = 16 << 10
	// keptLines is how many lines of plain output are quoted when a plugin dies.
	keptLines = 3
)

// logRelay puts a plugin's output in the host's log, without the password of its URL.
type logRelay struct {
	logger  *slog.Logger
	secrets *strings.Replacer

	mu   sync.Mutex
	last []string
	// panicked keeps a Go panic's message from being pushed out of last by its stack trace.
	panicked bool
	// trace is the stack trace that is being printed, if any.
	trace *trace
}

func newLogRelay(logger *slog.Logger, databaseURL string) *logRelay {
	return &logRelay{logger: logger, secrets: core.PasswordMask(databaseURL)}
}

func (r *logRelay) redact(text string) string { return r.secrets.Replace(text) }

func (r *logRelay) relay(line []byte) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // Any other line leaves fields empty.
	message, structured := fields[slog.MessageKey].(string)
	if !structured {
		r.relayPlain(r.redact(string(line)))
		return
	}

	var level slog.Level
	if name, ok := fields[slog.LevelKey].(string); ok {
		_ = level.UnmarshalText([]byte(name)) // An unknown level stays INFO.
	}
	delete(fields, slog.MessageKey)
	delete(fields, slog.LevelKey)
	delete(fields, slog.TimeKey)
	r.logger.LogAttrs(context.Background(), level, r.redact(message), r.attributes(fields)...)
}

func (r *logRelay) attributes(fields map[string]any) []slog.Attr {
	var attributes []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		attribute := slog.Any(key, fields[key])
		switch value := fields[key].(type) {
		case string:
			attribute = slog.String(key, r.redact(value))
		case map[string]any:
			attribute = slog.GroupAttrs(key, r.attributes(value)...)
		case []any:
			attribute = slog.String(key, r.redact(attribute.Value.String()))
		}
		attributes = append(attributes, attribute)
	}
	return attributes
}

func (r *logRelay) relayPlain(line string) {
	text := strings.TrimSpace(line)
	if text == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.trace != nil:
		r.trace.add(line)
	case traceStart.MatchString(text):
		r.trace = &trace{headline: text, timer: time.AfterFunc(traceTime, r.endTrace)}
	default:
		r.logger.Warn(text)
	}
	switch {
	case r.panicked:
	case strings.HasPrefix(text, "panic: "), strings.HasPrefix(text, "fatal error: "):
		r.last, r.panicked = []string{text}, true
	default:
		r.last = append(r.last[max(0, len(r.last)+1-keptLines):], text)
	}
}

// lastOutput returns a clause for the end of an error message, which quotes what the plugin last
// printed. That is usually the end of a traceback, or an error of the dynamic loader.
func (r *logRelay) lastOutput() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.last) == 0 {
		return ""
	}
	return "; it last printed: " + strings.Join(r.last, " / ")
}

// lineWriter cuts one of a plugin's output streams into lines.
type lineWriter struct {
	log      *logRelay
	line     []byte
	skipLine bool
}

func (r *logRelay) writer() *lineWriter { return &lineWriter{log: r} }

func (w *lineWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		w.line = append(w.line, part[:min(len(part), maxLineBytes-len(w.line))]...)
		if part[len(part)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if !w.skipLine {
		w.log.relay(w.line)
	}
	w.line, w.skipLine = w.line[:0], false
}
