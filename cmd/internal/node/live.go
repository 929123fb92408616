package node

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/core"
)

// logLevelKeys are ours and Spring Boot's, in order of precedence.
var logLevelKeys = []string{"keelson.log.level", "logging.level.root"}

// followOwnDocument keeps the log level at what the server's own document says. If that sets none, the level from the
// settings applies.
func followOwnDocument(store core.ConfigStoreManager, s *settings.Settings, logger *slog.Logger) {
	var mu sync.Mutex
	follow := func() {
		mu.Lock()
		defer mu.Unlock()
		level := s.LogLevel
		if key, text := firstOf(store, s.OwnDocument, logLevelKeys); text != "" {
			// Spring has a level below debug.
			if level.UnmarshalText([]byte(strings.Replace(strings.ToLower(text), "trace", "debug", 1))) != nil {
				logger.Warn("the log level stays as it is: the key is not debug, info, warn or error",
					"document", s.OwnDocument.String(), "key", key)
				return
			}
		}
		if level != s.LiveLogLevel.Level() {
			s.LiveLogLevel.Set(level)
			logger.Log(context.Background(), max(level, slog.LevelInfo), "the log level has changed",
				"to", level.String(), "document", s.OwnDocument.String())
		}
	}
	store.AddConfigListener(s.OwnDocument, func(core.ConfigEvent) { follow() })
	follow()
}

func firstOf(store core.KeyValues, id core.DocID, keys []string) (key, value string) {
	for _, key := range keys {
		for _, spelling := range []string{key, "seata." + key} {
			if value, _ := store.Get(id, spelling); strings.TrimSpace(value) != "" {
				return spelling, strings.TrimSpace(value)
			}
		}
	}
	return "", ""
}
