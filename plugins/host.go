package plugins

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/keelson-config/keelson/core"
)

// DefaultTimeout is the Timeout of a Host that sets none.
const DefaultTimeout = 30 * time.Second

// Host finds and starts plugins. Its zero value is ready to use.
//
// Each Open starts a new process, and Close always ends it. A Host restarts
// nothing: once a plugin has crashed or hung, every call to its engine fails.
type Host struct {
	// Dir is the folder of the programs. Empty means the running binary's own.
	Dir string
	// Logger gets what plugins log and print. Nil means EngineConfig.Logger.
	Logger *slog.Logger
	// Timeout is how long a plugin may take to start, or to answer one call,
	// before it is killed. Zero means DefaultTimeout.
	Timeout time.Duration
	// TimeoutSetting is the name by which error messages refer to Timeout. Empty means keelson.plugins.timeout.
	TimeoutSetting string
	// Programs holds settings by engine name. A plugin needs no entry.
	Programs map[string]Program
}

// Program holds an operator's settings for one plugin.
type Program struct {
	// SHA256, in hexadecimal, must match the program's file at every start. Empty accepts any file.
	SHA256 string
	// Plaintext turns mutual TLS off, for a plugin that cannot speak it.
	Plaintext bool
}

var _ core.PluginFinder = (*Host)(nil)

var validName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]*$`)

// CheckName refuses what cannot be the name of a plugin, such as a path.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return core.Errorf(core.ErrInvalid,
			"%q is not an engine's name: use letters, digits, - and _, and start with a letter or digit", name)
	}
	return nil
}

// Find returns the provider that runs the program keelson-engine-NAME.
func (h *Host) Find(name string) (core.Provider, error) {
	path, err := h.Path(name)
	if err != nil {
		return core.Provider{}, err
	}
	return h.Command(name, path), nil
}

// Path returns the file of an engine's program.
func (h *Host) Path(name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	dir, err := h.dir()
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(dir, ProgramPrefix+name))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, exec.ErrNotFound):
		return "", core.Errorf(core.ErrNotFound, "there is no program %s%s in %s", ProgramPrefix, name, dir)
	case err != nil:
		return "", core.Errorf(core.ErrInvalid,
			"plugin %s cannot be run (%v); it must be a file that this user may execute: see chmod +x", name, err)
	}
	return path, nil
}

// Names lists, in order, the engines that have a program in the folder.
func (h *Host) Names() []string {
	dir, err := h.dir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // Find says what is wrong with a folder that cannot be read.
	var names []string
	for _, entry := range entries {
		name, isPlugin := strings.CutPrefix(entry.Name(), ProgramPrefix)
		if !isPlugin {
			continue
		}
		if runtime.GOOS == "windows" {
			name = strings.TrimSuffix(name, filepath.Ext(name))
		}
		if _, err := h.Path(name); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func (h *Host) dir() (string, error) {
	if h.Dir != "" {
		return filepath.Abs(h.Dir)
	}
	binary, err := os.Executable()
	// Linux gives the file itself, and macOS the link that it was started by.
	if err == nil && runtime.GOOS == "darwin" {
		binary, err = filepath.EvalSymlinks(binary)
	}
	return filepath.Dir(binary), err
}

// Command returns the provider that runs the given program, wherever it is, as the plugin name.
func (h *Host) Command(name, path string, arguments ...string) core.Provider {
	return core.Provider{Name: name, Open: func(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
		program := h.Programs[name]
		if err := checkPin(path, program.SHA256); err != nil {
			return nil, err
		}
		logger := cmp.Or(h.Logger, config.Logger, slog.Default())
		return open(ctx, config, launch{
			name:           name,
			command:        exec.Command(path, arguments...),
			plaintext:      program.Plaintext,
			timeout:        cmp.Or(h.Timeout, DefaultTimeout),
			timeoutSetting: cmp.Or(h.TimeoutSetting, "keelson.plugins.timeout"),
			log:            newLogRelay(logger.With("plugin", name), config.URL),
		})
	}}
}

func checkPin(path, pinned string) error {
	if pinned == "" {
		return nil
	}
	if digest, err := hex.DecodeString(pinned); err != nil || len(digest) != sha256.Size {
		return core.Errorf(core.ErrInvalid, "%s was not started: its sha256 pin, %q, is not 64 hex digits; "+
			"write the first word that sha256sum prints", path, pinned)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if actual := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(actual, pinned) {
		return core.Errorf(core.ErrForbidden, "%s was not started: its SHA-256 is %s, but %s is pinned; "+
			"restore the file or, if you replaced it on purpose, change the pin", path, actual, pinned)
	}
	return nil
}
