package plugins

import (
	"regexp"
	"strings"
	"time"
)

const (
	// traceTime is how long a stack trace is gathered for, if the plugin lives on.
	traceTime     = 2 * time.Second
	maxTraceBytes = 32 << 10
)

// traceStart matches the first line of a crash report from Go, from C code called by Go, or from Python.
var traceStart = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: |Traceback \(most recent call last\))`)

// trace gathers a stack trace into one log record. Of a dump of all goroutines
// it keeps those up to the first of the program's own, which is the one that failed.
type trace struct {
	headline string
	timer    *time.Timer
	stack    strings.Builder
	// hasFailed is set from that goroutine's first line on, and complete after its last.
	hasFailed, complete bool
}

func (t *trace) add(line string) {
	if strings.HasPrefix(line, "goroutine ") {
		t.complete = t.hasFailed
		t.hasFailed = t.hasFailed || !strings.HasPrefix(line, "goroutine 0 ")
	}
	if !t.complete && t.stack.Len() < maxTraceBytes {
		t.stack.WriteString(line)
	}
}

func (r *logRelay) endTrace() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trace != nil {
		r.trace.timer.Stop()
		r.logger.Error(r.trace.headline, "stack", strings.TrimSpace(r.trace.stack.String()))
		r.trace = nil
	}
}
