package clientcmd

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/keelson-config/keelson/cmd/internal/folder"
	"github.com/keelson-config/keelson/core"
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
	raw, err := interruptible(s.ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, folder.MaxFileSize+1)) })
	if len(raw) > folder.MaxFileSize {
		return nil, fmt.Errorf("%s is too large: the limit for a document is 2 MiB by default, and never over %d bytes", name, core.MaxDocumentSize)
	}
	return raw, err
}

// readText reads a document's next text. A pipe that brings nothing is more likely a failed command than a wish to empty the document.
func (s *session) readText(doc, file string) ([]byte, error) {
	raw, err := s.readInput(file)
	if err != nil || file != "-" || len(bytes.TrimSpace(raw)) > 0 {
		return raw, err
	}
	current, err := s.getOrEmpty(doc)
	if strings.TrimSpace(current.Text) != "" {
		err = fmt.Errorf("standard input is empty, so %s was left as it is; to empty it, give an empty file such as %s in the place of -", doc, os.DevNull)
	}
	return raw, err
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
