// Package settings turns flags, KEELSON_* variables and a settings file, in that
// order of precedence, into one checked description of a node. Start with [Load].
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/plugins"
	"github.com/keelson-config/keelson/raft"
)

// Settings describe a node.
type Settings struct {
	DataDir string
	// Listen and RaftAddress are where to listen. Advertise, if set, is where clients find Listen.
	Listen, RaftAddress, Advertise string
	// PeerHost is this node's host in the list of peers, when RaftAddress has a wildcard.
	PeerHost string

	CertFile, KeyFile string
	Proxies           access.Addresses
	Origins           []string

	Engine            string
	EngineDir         string
	EngineURL         string
	EngineOptions     map[string]string
	DestroyOnShutdown bool
	Plugins           plugins.Host

	Group         string
	Peers, Join   []string
	NonVoter      bool
	ClusterSecret string
	Tuning        raft.Tuning

	Admin, AdminPassword string
	// ResetAdmin and Unfence come from flags alone, so that they cannot stay on by mistake.
	ResetAdmin, Unfence bool
	TokenLifetime       time.Duration
	MaxWatches          int
	Limits              core.Limits
	LogLevel            slog.Level
	// LiveLogLevel, if set, is kept at the log level that OwnDocument gives. Load leaves it nil.
	LiveLogLevel *slog.LevelVar
	LogJSON      bool

	// OwnDocument is the document that holds the server's own configuration. InitialFile gives its first text.
	OwnDocument core.DocID
	// InitialFile is a path, perhaps without its suffix.
	InitialFile string

	// IgnoredVariables are the KEELSON_* names that mean nothing here.
	IgnoredVariables []string

	// Load uses these only to work out the fields above.
	fileDir, host     string
	port, servicePort int
	report            bool
	reportInterval    time.Duration
	// PasswordCost is bcrypt's cost, or 0 for the default. No setting changes it: only keelsontest lowers it.
	PasswordCost int
}

// Sources are where settings come from.
type Sources struct {
	// File is a path, or empty.
	File string
	// Flags holds the flags that were given, by name.
	Flags map[string]string
	// Environment holds NAME=VALUE items.
	Environment []string
}

// value is a setting's text, and where it was given, for error messages.
type value struct{ text, origin string }

// Load reads and checks the settings. It changes nothing on disk.
func Load(sources Sources) (*Settings, error) {
	s := &Settings{
		fileDir:       filepath.Dir(sources.File),
		EngineOptions: map[string]string{},
		Plugins:       plugins.Host{Programs: map[string]plugins.Program{}},
	}
	variables, err := s.readVariables(sources.Environment)
	if err != nil {
		return nil, err
	}
	given := map[string]value{}
	if sources.File != "" {
		if given, err = s.readFile(sources.File); err != nil {
			return nil, err
		}
	}
	for _, setting := range All {
		chosen := given[setting.Key]
		if text, set := variables[setting.Env]; set {
			chosen = value{text, setting.Env}
		}
		if text, set := sources.Flags[setting.Flag]; set {
			chosen = value{text, "--" + setting.Flag}
		}
		given[setting.Key] = chosen
		if text := cmp.Or(chosen.text, setting.Default); text != "" {
			if err := setting.set(s, text); err != nil {
				return nil, fmt.Errorf("%s: %w", chosen.origin, err)
			}
		}
	}

	if url := given["config.raft.db.url"]; url.text != "" && given["config.raft.db.type"].text == "" {
		return nil, fmt.Errorf("%s: a database's address is set, but no engine; "+
			"name one, as in --engine postgres, or --engine %s to leave the database unused", url.origin, s.Engine)
	}
	for name := range s.Plugins.Programs {
		// A checksum pinned under a misspelt name would leave the real program unchecked.
		if !slices.Contains(s.Plugins.Names(), name) {
			return nil, fmt.Errorf("%s: %s%s: the plugin folder has no program %s%s",
				sources.File, programsPrefix, name, plugins.ProgramPrefix, name)
		}
	}
	s.EngineDir = resolvePath(s.DataDir, s.EngineDir)
	if s.InitialFile != "" {
		s.InitialFile = resolvePath(s.fileDir, s.InitialFile)
	}
	if s.report {
		s.Tuning.ReportInterval = s.reportInterval
	}
	if err := s.chooseAddresses(); err != nil {
		return nil, err
	}
	return s, s.checkSecurity()
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Clustered reports whether the node expects other nodes.
func (s *Settings) Clustered() bool { return len(s.Peers)+len(s.Join) > 0 }

const (
	minSecretSize = 32
	makeSecret    = "make one with `openssl rand -base64 32`, and give every node the same"
	// examplePassword is the one in Seata's documentation.
	examplePassword = "seata"
)

func (s *Settings) checkSecurity() error {
	switch {
	case s.ClusterSecret == "" && s.Clustered():
		return errors.New("a node with peers needs KEELSON_CLUSTER_SECRET; " + makeSecret)
	case s.ClusterSecret != "" && len(s.ClusterSecret) < minSecretSize:
		return fmt.Errorf("KEELSON_CLUSTER_SECRET has %d bytes and needs at least %d; %s",
			len(s.ClusterSecret), minSecretSize, makeSecret)
	case (s.CertFile == "") != (s.KeyFile == ""):
		return errors.New("HTTPS needs both keelson.tls.cert-file and keelson.tls.key-file")
	case s.NonVoter && !s.Clustered():
		return errors.New("--non-voter needs a cluster to join; add --join with the Raft address of one of its nodes")
	case s.AdminPassword == examplePassword && !s.loopbackOnly():
		return errors.New("the administrator's password is Seata's published example, " +
			"and this node is reachable beyond loopback; " +
			"choose another, in console.user.password or KEELSON_ADMIN_PASSWORD")
	}
	return access.CheckUser(s.Admin, s.AdminPassword)
}

// defaultTokenLifetime is the center's default, as a setting's text.
var defaultTokenLifetime = fmt.Sprintf("%.0fh", center.DefaultTokenLifetime.Hours())
