package clientcmd

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/keelson-config/keelson/cmd/internal/child"
	"github.com/keelson-config/keelson/cmd/internal/hangup"
	"github.com/keelson-config/keelson/cmd/internal/outfile"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/wake"
	"github.com/keelson-config/keelson/sdk"
)

// rewriteAfter is the wait before another try at a file that could not be written.
const rewriteAfter = 2 * time.Second

// renderedFile is a file that is made from a view, or from one document.
type renderedFile struct {
	path, key string
	raw       bool
	output    format.Output
	naming    format.Naming
	// anyReader is set for a .env file whose format was not named, which a shell or a dotenv library may read.
	anyReader     bool
	reload        string
	reloadTimeout time.Duration
}

func (f renderedFile) isDocument() bool { return f.raw && f.key == "" }

// render works from the values that the stream brought, since a second request might reach a node that is behind.
func (f renderedFile) render(values *sdk.Values) (string, error) {
	if f.isDocument() {
		return string(values.Bytes()), nil
	}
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
	if f.raw {
		return f.rawValue(node)
	}
	text, err := node.WithNaming(f.naming).Render(f.output)
	if err != nil {
		return "", err
	}
	return text, f.checkReaders(text)
}

// checkReaders refuses values that only a shell reads correctly, unless the file is known to be for one.
func (f renderedFile) checkReaders(text string) error {
	if f.anyReader && !format.IsPortableEnv(text) {
		return fmt.Errorf("a value has quotes, "+
			"backslashes or ${...} that a shell and dotenv libraries read differently; "+
			"say who reads %s, with --format env, dotenv or docker", f.path)
	}
	return nil
}

func (f renderedFile) rawValue(node format.Node) (string, error) {
	if kind := node.Kind(); kind == format.Map || kind == format.List {
		return "", fmt.Errorf("the key %q holds a %s, which has no bytes of its own; "+
			"name a key in it, or leave out --raw", f.key, kind)
	}
	return node.Value(), nil
}

// outlastsOutage reports whether a failure to start is worth waiting out, because the file of an
// earlier run can serve meanwhile.
func (f renderedFile) outlastsOutage(err error) bool {
	failure, fromSDK := errors.AsType[*sdk.Error](err)
	_, absent := os.Stat(f.path)
	return absent == nil && fromSDK && (failure.Code == sdk.ErrUnavailable || failure.Status >= http.StatusBadGateway)
}

func (s *session) writeFile(path, text string) error {
	notAtomic, err := outfile.Write(path, text)
	if err != nil {
		return fmt.Errorf("cannot write the file: %w", err)
	}
	if notAtomic != "" {
		s.say("keelson: %s was rewritten in place, not replaced atomically: %s", path, notAtomic)
	}
	return nil
}

// fileKeeper keeps a file current, and tells the cluster what became of each version.
type fileKeeper struct {
	*session
	renderedFile
	config sdk.Configuration
	// reloadFailure is set while the program has not taken the file as it is.
	reloadFailure error
}

// keepRendered fails only at the start. Later, the last good file stays.
func (s *session) keepRendered(name string, file renderedFile) error {
	child.Reap()
	hungUp := make(chan struct{}, 1)
	defer hangup.Catch(func() {
		s.say("keelson: SIGHUP: checking %s again", file.path)
		wake.Up(hungUp)
	})()
	k := fileKeeper{session: s, renderedFile: file}
	changed, err := k.subscribe(name)
	if s.ctx.Err() != nil {
		return nil
	}
	if err == nil {
		if _, absent := os.Stat(k.pendingReloadFile()); absent == nil && k.reload != "" {
			k.reloadFailure = errors.New("the reload command has not succeeded since the file changed")
		}
		err = k.refresh(true)
	}
	if err != nil {
		return withRawCure(err)
	}
	var retry <-chan time.Time
	for {
		asked := false
		select {
		case <-s.ctx.Done():
			return nil
		case <-changed:
		case <-hungUp:
			asked = true
		case <-retry:
		}
		retry = nil
		if err := k.refresh(asked); err != nil {
			s.say("keelson: leaving %s as it is: %v", file.path, err)
			retry = time.After(rewriteAfter)
		}
	}
}

func (k *fileKeeper) subscribe(name string) (changed <-chan struct{}, err error) {
	options := []sdk.SubscribeOption{sdk.Confirmed(), sdk.ValidatedBy(func(values *sdk.Values) error {
		_, err := k.render(values)
		return err
	})}
	if k.isDocument() {
		options = append(options, sdk.Raw())
	}
	k.config, changed, err = k.follow(name, options...)
	if k.outlastsOutage(err) {
		k.say("keelson: leaving %s as it is, and waiting for a node: %v", k.path, err)
	}
	for k.outlastsOutage(err) && k.ctx.Err() == nil {
		k.config, changed, err = k.follow(name, options...)
	}
	return changed, err
}

// refresh fails if the file cannot be written. That is this machine's fault, and no reason to abort a rollout.
func (k *fileKeeper) refresh(retryReload bool) error {
	values := k.config.Values()
	text, err := k.render(values)
	if err != nil {
		return err
	}
	changed := !outfile.Holds(k.path, text)
	if changed {
		if k.reload != "" {
			// In a read-only folder, only this process remembers that a reload is due.
			_ = os.WriteFile(k.pendingReloadFile(), nil, 0o600)
		}
		if err := k.writeFile(k.path, text); err != nil {
			k.confirmUnlessCandidate(values, err)
			return err
		}
		k.say("wrote %s, at version %d", k.path, values.Version())
	}
	switch {
	case k.reload != "" && (changed || retryReload && k.reloadFailure != nil):
		k.runReload(values)
	case k.reloadFailure != nil:
		k.confirmUnlessCandidate(values, k.reloadFailure)
	default:
		k.Confirm(values, nil)
	}
	return nil
}

// pendingReloadFile exists from a change of the file until a reload succeeds. It tells a restarted
// watcher that the program has not taken the file, although the file is current.
func (k *fileKeeper) pendingReloadFile() string {
	return filepath.Join(filepath.Dir(k.path), "."+filepath.Base(k.path)+".reload-pending")
}

// confirmUnlessCandidate reports a failure that the values did not cause.
func (k *fileKeeper) confirmUnlessCandidate(values *sdk.Values, failure error) {
	if len(values.Candidates()) == 0 {
		k.Confirm(values, failure)
	}
}

func (k *fileKeeper) runReload(values *sdk.Values) {
	err := child.RunShell(k.ctx, k.reload, environmentWithout(secretVariables), k.reloadTimeout)
	if k.ctx.Err() != nil {
		return
	}
	if err == nil {
		_ = os.Remove(k.pendingReloadFile()) // if it stays, the next start reloads once more
		k.reloadFailure = nil
		k.Confirm(values, nil)
		return
	}
	k.reloadFailure = fmt.Errorf("the reload command failed: %w", err)
	if errors.Is(err, child.ErrTimeout) {
		k.say("keelson: %v; --reload-timeout gives it longer", k.reloadFailure)
	} else {
		k.say("keelson: %v", k.reloadFailure)
	}
	k.reject(k.config, values, k.reloadFailure)
}
