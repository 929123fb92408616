package plugins

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPasswordsAreMasked(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"db://me:hush%21@127.0.0.1/x":            "db://me:xxxxx@127.0.0.1/x refused xxxxx",
		"db://127.0.0.1/x?password=hush%21&a=1":  "db://127.0.0.1/x?password=xxxxx&a=1 refused xxxxx",
		"db://me:hush%21@a:1,b:2/x":              "db://me:xxxxx@a:1,b:2/x refused xxxxx",
		"db://me:hu/sh@127.0.0.1/x":              "db://me:xxxxx@127.0.0.1/x refused hush!",
		"db://a/x?sslPassword=hush%21":           "db://a/x?sslPassword=xxxxx refused xxxxx",
		"db://me:secret/x":                       "xxxxx refused hush!",
		"me:secret@tcp(127.0.0.1)/x":             "xxxxx refused hush!",
		"host=127.0.0.1 user=me password=secret": "xxxxx refused hush!",
		"db://127.0.0.1:5432/x":                  "db://127.0.0.1:5432/x refused hush!",
		"":                                       " refused hush!",
	} {
		if got := newLogRelay(nil, url).redact(url + " refused hush!"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEndlessLineIsCut(t *testing.T) {
	t.Parallel()
	relay := newLogRelay(slog.New(slog.DiscardHandler), "")
	writer := relay.writer()
	for _, chunk := range []string{strings.Repeat("x", maxLineBytes-1), "yz", "zz\nnext", " line\n"} {
		if _, err := writer.Write([]byte(chunk)); err != nil {
			t.Fatal(err)
		}
	}
	if got := relay.lastOutput(); !strings.HasSuffix(got, "xy / next line") {
		t.Errorf("it ends with %q", got[len(got)-30:])
	}
}

func TestStackTraceIsOneRecord(t *testing.T) {
	t.Parallel()
	for printed, want := range map[string]string{
		"panic: hush\n\ngoroutine 7 [running]:\nmain.get()\n\tget.go:3\n\ngoroutine 1 [select]:\nmain.main()\n": `msg="panic: xxxxx" stack="goroutine 7 [running]:\nmain.get()\n\tget.go:3"`,
		"SIGABRT: abort\ngoroutine 0 [idle]:\ngoroutine 7 [syscall]:\ngoroutine 1 [select]:\n":                  `msg="SIGABRT: abort" stack="goroutine 0 [idle]:\ngoroutine 7 [syscall]:"`,
		"Traceback (most recent call last):\n  File x\nKeyError: hush\n":                                        `stack="File x\nKeyError: xxxxx"`,
	} {
		synctest.Test(t, func(t *testing.T) {
			var logged strings.Builder
			writer := newLogRelay(slog.New(slog.NewTextHandler(&logged, nil)), "db://me:hush@127.0.0.1").writer()
			_, _ = writer.Write([]byte(printed))
			<-time.After(2 * traceTime)
			_, _ = writer.Write([]byte("still alive\n"))
			if lines := strings.Split(logged.String(), "\n"); len(lines) != 3 || !strings.HasSuffix(lines[0], want) || !strings.Contains(lines[1], "still alive") {
				t.Errorf("got:\n%s", &logged)
			}
		})
	}
}
