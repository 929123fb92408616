package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/keelson-config/keelson/cmd/internal/folder"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
)

// readInput reads a file or, for -, standard input.
func (s *session) readInput(name string) ([]byte, error) {
	source := s.command.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	raw, err := interruptible(s.ctx,
		func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, folder.MaxFileSize+1)) })
	if len(raw) > folder.MaxFileSize {
		return nil, fmt.Errorf("%s is too large: the limit for a document is 2 MiB by default, "+
			"and never over %d bytes", name, core.MaxDocumentSize)
	}
	return raw, err
}

// readValue reads the value of a key from standard input. The line break that ends a single line is no part
// of it, since echo and editors add one. Several lines, such as a certificate, stay as they are.
func (s *session) readValue() (string, error) {
	raw, err := s.readInput("-")
	if err != nil {
		return "", err
	}
	value, err := format.Decode(raw, "")
	if err != nil {
		return "", errors.New("standard input is not UTF-8, so nothing was changed; convert it, or encode it as base64")
	}
	if line, rest, _ := strings.Cut(value, "\n"); rest == "" {
		value = strings.TrimSuffix(line, "\r")
	}
	if value == "" {
		return "", errors.New("standard input is empty, so nothing was changed; " +
			"for an empty value, write '' in the place of -")
	}
	return value, nil
}

// interruptible gives up on a read that nothing can cancel; the process is about to end.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
