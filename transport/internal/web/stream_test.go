package web

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"testing"
)

func TestAPanicEndsOnlyItsOwnStream(t *testing.T) {
	t.Parallel()
	site := &Site{Logger: slog.New(slog.DiscardHandler)}
	hear := func(send Sender) string {
		near, far := net.Pipe()
		(&stream{site: site, conn: near, send: send}).wake()
		heard, _ := io.ReadAll(far)
		return string(heard)
	}
	if heard := hear(func(out *bufio.Writer, _ bool) bool { _, _ = out.WriteString("half"); panic("a fault") }); heard != "" {
		t.Errorf("the failed stream sent %q", heard)
	}
	if heard := hear(func(out *bufio.Writer, _ bool) bool { _, _ = out.WriteString("whole"); return false }); heard != "whole" {
		t.Errorf("the next stream sent %q", heard)
	}
}
