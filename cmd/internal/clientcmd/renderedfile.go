package clientcmd

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/sdk"
)

// rewriteAfter is the wait before another try at a file that could not be written.
const rewriteAfter = 2 * time.Second

// renderedFile is a file that follows a view.
type renderedFile struct {
	path, key, reload string
	output            format.Output
}

// render works from the values that the stream brought, since a second request might reach a node that is behind.
func (f renderedFile) render(values *sdk.Values) (string, error) {
	node, err := treeOf(values)
	if err != nil {
		return "", err
	}
	if f.key != "" {
		var found bool
		if node, found = node.Lookup(f.key); !found {
			return "", fmt.Errorf("there is no key %q", f.key)
		}
	}
	return node.Render(f.output)
}

// outlastsOutage reports whether a failure to start is worth waiting out, because the file of an earlier run can serve meanwhile.
func (f renderedFile) outlastsOutage(err error) bool {
	failure, fromSDK := errors.AsType[*sdk.Error](err)
	_, absent := os.Stat(f.path)
	return absent == nil && fromSDK && (failure.Code == sdk.ErrUnavailable || failure.Status >= http.StatusBadGateway)
}

// keepRendered fails only at the start. Later, the last good file stays.
func (s *session) keepRendered(view string, file renderedFile) error {
	renders := sdk.ValidatedBy(func(values *sdk.Values) error {
		_, err := file.render(values)
		return err
	})
	config, changed, err := s.follow(view, renders)
	for said := false; file.outlastsOutage(err); said = true {
		if s.ctx.Err() != nil {
			return nil
		}
		if !said {
			s.say("keelson: leaving %s as it is, and waiting for a node: %v", file.path, err)
		}
		config, changed, err = s.follow(view, renders)
	}
	if err == nil {
		err = s.refresh(file, config.Values())
	}
	if err != nil {
		return err
	}
	for retry := (<-chan time.Time)(nil); ; {
		select {
		case <-s.ctx.Done():
			return nil
		case <-changed:
		case <-retry:
		}
		retry = nil
		if err := s.refresh(file, config.Values()); err != nil {
			if s.say("keelson: leaving %s as it is: %v", file.path, err); errors.Is(err, errCannotWrite) {
				retry = time.After(rewriteAfter)
			}
		}
	}
}

var errCannotWrite = errors.New("cannot write the file")

func replaceFile(path, text string) error {
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w: the folder %s does not exist; create it first", errCannotWrite, filepath.Dir(path))
	}
	if err := atomic.WriteFile(path, strings.NewReader(text)); err != nil {
		return fmt.Errorf("%w: %w", errCannotWrite, err)
	}
	return nil
}

func (s *session) refresh(file renderedFile, values *sdk.Values) error {
	text, err := file.render(values)
	if err != nil {
		return err
	}
	if present, err := os.ReadFile(file.path); err == nil && string(present) == text {
		return nil
	}
	if err := replaceFile(file.path, text); err != nil {
		return err
	}
	if s.say("wrote %s, at version %d", file.path, values.Version()); file.reload != "" {
		reload := exec.CommandContext(s.ctx, shell, shellFlag, file.reload)
		reload.Env, reload.Stdout, reload.Stderr = environmentWithout(secretVariables), s.stdout, s.stderr
		if err := reload.Run(); err != nil {
			s.say("keelson: the reload command failed: %v", err)
		}
	}
	return nil
}
