package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/core/center"
)

const (
	passwordFile = "admin-password"
	// usualInitialFile is the name in Seata's example settings. People leave it there without having such a file.
	usualInitialFile = "file"
)

// initialSuffixes are tried in order; the first four are Seata's order.
var initialSuffixes = []string{"", ".conf", ".properties", ".yml", ".yaml", ".txt", ".text", ".json", ".toml", ".env"}

// readInitialFile returns nil if none is set, and os.ErrNotExist if it is not there.
func readInitialFile(s *settings.Settings) (*center.InitialFile, error) {
	if s.InitialFile == "" {
		return nil, nil
	}
	for _, suffix := range initialSuffixes {
		path := s.InitialFile + suffix
		if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.IsDir() {
			continue
		}
		parsed, err := settings.ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the initial file: %w", err)
		}
		if size := len(parsed.Text()); size > s.Limits.DocumentSize {
			return nil, fmt.Errorf("the initial file %s has %d bytes; the limit is %d",
				path, size, s.Limits.DocumentSize)
		}
		return &center.InitialFile{Path: path, ID: s.OwnDocument, Text: parsed.Text(), Format: parsed.Format()}, nil
	}
	return nil, fmt.Errorf("config.file.name: %s, as it is or with %s: %w",
		s.InitialFile, strings.Join(initialSuffixes[1:], " "), os.ErrNotExist)
}

// newGenesis works out what the cluster starts with. A missing password or initial file is an error only on the start
// that founds the cluster.
func newGenesis(
	s *settings.Settings, state *Ready, logger *slog.Logger, file *center.InitialFile, missingFile error,
) (center.Genesis, error) {
	genesis := center.Genesis{Admin: s.Admin, ResetAdmin: s.ResetAdmin, InitialFile: file}
	founding := state.First && len(s.Join) == 0
	if missingFile != nil {
		if founding && filepath.Base(s.InitialFile) != usualInitialFile {
			return genesis, missingFile
		}
		logger.Warn("there is no initial file to load", "error", missingFile)
	}
	switch {
	case s.AdminPassword != "":
		if s.ResetAdmin {
			logger.Warn("the administrator's password will be the one in KEELSON_ADMIN_PASSWORD or the settings file",
				"user", s.Admin)
		}
		genesis.Password = func() (string, error) { return s.AdminPassword, nil }
	case !s.Clustered() || s.ResetAdmin && !state.First:
		genesis.Password = func() (string, error) { return generatePassword(s.DataDir, state) }
	case founding:
		return genesis, errors.New("a new cluster needs KEELSON_ADMIN_PASSWORD, " +
			"or console.user.password in the settings file: the first password of " + s.Admin)
	}
	return genesis, nil
}

// generatePassword writes the file before the password is replicated, so that a crash cannot lose it.
func generatePassword(dataDir string, state *Ready) (string, error) {
	if state.Password == "" {
		password, path := rand.Text(), filepath.Join(dataDir, passwordFile)
		// A new file gets mode 0600; an old one would pass its own on.
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
		if err := atomic.WriteFile(path, strings.NewReader(password+"\n")); err != nil {
			return "", fmt.Errorf("cannot save the administrator's password: %w", err)
		}
		state.Password, state.PasswordFile = password, path
	}
	return state.Password, nil
}
