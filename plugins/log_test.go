package plugins

import (
	"log/slog"
	"strings"
	"testing"
)

func TestPasswordsAreMasked(t *testing.T) {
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
	relay := newLogRelay(slog.New(slog.DiscardHandler), "")
	writer := relay.writer()
	for _, chunk := range []string{strings.Repeat("x", maxLineBytes-1), "yz", "zz\nnext", " line\n"} {
		if _, err := writer.Write([]byte(chunk)); err != nil {
			t.Fatal(err)
		}
	}
	if got := relay.lastWords(); !strings.HasSuffix(got, "xy / next line") {
		t.Errorf("it ends with %q", got[len(got)-30:])
	}
}
