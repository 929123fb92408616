package node

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/raft"
)

func engineOptions(s *settings.Settings, copyName string, logger *slog.Logger) core.Options {
	return core.Options{
		Dir: s.EngineDir, URL: s.EngineURL, Copy: copyName, EngineOptions: s.EngineOptions,
		Limits: s.Limits, Logger: logger,
	}
}

// engineFolders returns the engine folders that earlier starts of this node have left.
func engineFolders(s *settings.Settings, provider core.Provider) (folders []string) {
	// Outside the data folder, other engines' folders may be other nodes'.
	pattern := core.EngineDir("", provider.Name)
	if path, err := filepath.Rel(s.DataDir, s.EngineDir); err == nil && filepath.IsLocal(path) {
		pattern = core.EngineDir("", "*")
	}
	names, _ := fs.Glob(os.DirFS(s.EngineDir), pattern) // the pattern is sound
	for _, name := range names {
		folders = append(folders, filepath.Join(s.EngineDir, name))
	}
	return folders
}

// copyNameFile holds the name of the node's rows in its database, which would otherwise be lost with the Raft folder.
func copyNameFile(s *settings.Settings) string { return filepath.Join(s.EngineDir, "database-copy") }

func noteCopyName(s *settings.Settings, name string) error {
	if noted, _ := os.ReadFile(copyNameFile(s)); s.EngineURL == "" || string(noted) == name {
		return nil
	}
	return atomic.WriteFile(copyNameFile(s), strings.NewReader(name))
}

// Rebuild gives a stopped node a new Raft folder, made from its engine.
func Rebuild(ctx context.Context, s *settings.Settings, logger *slog.Logger) (raft.Rebuilt, error) {
	provider, err := core.Lookup(s.Engine, &s.Plugins)
	if err != nil {
		return raft.Rebuilt{}, err
	}
	return raft.Rebuild(RaftDir(s.DataDir), func(copyName string, to io.Writer) (string, error) {
		if noted, err := os.ReadFile(copyNameFile(s)); err == nil {
			copyName = string(noted)
		}
		if s.EngineURL != "" && copyName == "" {
			return "", core.Errorf(core.ErrNotFound,
				"neither the Raft folder nor %s says which rows of the database are this node's", copyNameFile(s))
		}
		return core.ExportEngine(ctx, provider, engineOptions(s, copyName, logger), to)
	})
}
