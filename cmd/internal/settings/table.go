package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/plugins"
	"github.com/keelson-config/keelson/raft"
)

// Setting is one key of the settings file, with the flag and the variable that override it, if any.
type Setting struct {
	Key, Flag, Env string
	Default        string
	// Usage is the flag's help.
	Usage string
	set   func(*Settings, string) error
}

// field binds a parser to a field.
func field[T any](parse func(string) (T, error), of func(*Settings) *T) func(*Settings, string) error {
	return func(s *Settings, text string) (err error) {
		*of(s), err = parse(text)
		return err
	}
}

var (
	tuning = raft.DefaultTuning
	limits = core.Limits{}.WithDefaults()
)

// ignore accepts a key of Seata's that has no meaning here.
func ignore(*Settings, string) error { return nil }

func inUnits(unit, duration time.Duration) string { return strconv.Itoa(int(duration / unit)) }

// All lists every setting with a fixed key.
var All = []Setting{
	{Key: "config.type", Default: "raft", set: func(_ *Settings, text string) error {
		if !strings.EqualFold(text, "raft") {
			return fmt.Errorf( //nolint:staticcheck // The message starts with a name.
				"Keelson is a configuration center of type raft, not %q; write raft, or remove the key", text)
		}
		return nil
	}},
	{Key: "config.raft.db.type", Flag: "engine", Env: "KEELSON_ENGINE", Default: "leveldb",
		Usage: "storage engine: `NAME`, or plugin:NAME",
		set:   field(plain, func(s *Settings) *string { return &s.Engine })},
	{Key: "config.raft.db.dir", Default: "engine",
		set: field(plain, func(s *Settings) *string { return &s.EngineDir })},
	{Key: "config.raft.db.url", Env: "KEELSON_DB_URL",
		set: field(plain, func(s *Settings) *string { return &s.EngineURL })},
	{Key: "config.raft.db.destroy-on-shutdown", Default: "false",
		set: field(boolean, func(s *Settings) *bool { return &s.DestroyOnShutdown })},
	{Key: "config.raft.db.namespace", Default: "default",
		set: field(checked(core.CheckNamespace), func(s *Settings) *string { return &s.OwnDocument.Namespace })},
	{Key: "config.raft.db.dataId", Default: "seata.properties",
		set: field(checked(func(name string) error { return core.CheckName("dataId", name) }),
			func(s *Settings) *string { return &s.OwnDocument.DataID })},
	{Key: "config.file.name", set: func(s *Settings, text string) error {
		s.InitialFile = strings.TrimPrefix(text, "file:")
		return nil
	}},

	{Key: "server.port", Default: "7091", set: field(integer(0, 65535), func(s *Settings) *int { return &s.port })},
	{Key: "server.address", set: field(plain, func(s *Settings) *string { return &s.host })},
	{Key: "server.service-port", set: field(integer(1, 64535), func(s *Settings) *int { return &s.servicePort })},
	{Key: "server.raft.group", Default: "default", set: field(plain, func(s *Settings) *string { return &s.Group })},
	{Key: "server.raft.server-addr", Flag: "peers", Env: "KEELSON_PEERS",
		Usage: "Raft `addresses` of all founding nodes, this one included, with commas between",
		set:   field(addresses, func(s *Settings) *[]string { return &s.Peers })},
	{Key: "server.raft.snapshot-interval", Default: inUnits(time.Second, tuning.SnapshotInterval),
		set: field(duration(time.Second, time.Second/10),
			func(s *Settings) *time.Duration { return &s.Tuning.SnapshotInterval })},
	{Key: "server.raft.apply-batch", Default: strconv.Itoa(tuning.ApplyBatch),
		set: field(integer(1, 65536), func(s *Settings) *int { return &s.Tuning.ApplyBatch })},
	{Key: "server.raft.max-append-bufferSize", Default: strconv.Itoa(tuning.BatchBytes),
		set: field(size(1, 16<<20), func(s *Settings) *int { return &s.Tuning.BatchBytes })},
	// One entry is in flight at a time, so there is nothing to pipeline.
	{Key: "server.raft.max-replicator-inflight-msgs", set: ignore},
	{Key: "server.raft.disruptor-buffer-size", Default: strconv.Itoa(tuning.QueueLength),
		set: field(integer(1, 1<<22), func(s *Settings) *int { return &s.Tuning.QueueLength })},
	{Key: "server.raft.election-timeout-ms", Default: inUnits(time.Millisecond, tuning.ElectionTimeout),
		set: field(duration(time.Millisecond, 50*time.Millisecond),
			func(s *Settings) *time.Duration { return &s.Tuning.ElectionTimeout })},
	{Key: "server.raft.reporter-enabled", Default: "false",
		set: field(boolean, func(s *Settings) *bool { return &s.report })},
	{Key: "server.raft.reporter-initial-delay", Default: "60",
		set: field(duration(time.Second, time.Second/10),
			func(s *Settings) *time.Duration { return &s.reportInterval })},
	// In Seata this picks a Java library. Entries have one encoding here, which every node must read.
	{Key: "server.raft.serialization", set: ignore},
	{Key: "server.raft.compressor", Default: string(tuning.Compressor),
		set: field(oneOf(raft.Compressors...), func(s *Settings) *raft.Compressor { return &s.Tuning.Compressor })},
	{Key: "server.raft.sync", Default: "true", set: func(s *Settings, text string) error {
		sync, err := boolean(text)
		s.Tuning.NoSync = !sync
		return err
	}},
	{Key: "server.raft.ssl.enabled", Default: "false", set: func(_ *Settings, text string) error {
		if enabled, err := boolean(text); !enabled {
			return err
		}
		return errors.New("a Java keystore cannot be used here; set this to false: " +
			"nodes always speak mutual TLS, under KEELSON_CLUSTER_SECRET")
	}},
	{Key: "console.user.username", Default: "admin", set: field(plain, func(s *Settings) *string { return &s.Admin })},
	{Key: "console.user.password", Env: "KEELSON_ADMIN_PASSWORD",
		set: field(plain, func(s *Settings) *string { return &s.AdminPassword })},

	{Key: "keelson.data-dir", Flag: "data-dir", Env: "KEELSON_DATA_DIR", Default: "data",
		Usage: "`folder` for all that this node stores",
		set:   field(plain, func(s *Settings) *string { return &s.DataDir })},
	{Key: "keelson.listen", Flag: "listen", Env: "KEELSON_LISTEN", Usage: "HTTP `host:port` (default 127.0.0.1:7091)",
		set: field(listenAddress, func(s *Settings) *string { return &s.Listen })},
	{Key: "keelson.advertise", Flag: "advertise", Env: "KEELSON_ADVERTISE",
		Usage: "`host:port` at which clients reach this node, if that is not --listen",
		set:   field(dialAddress, func(s *Settings) *string { return &s.Advertise })},
	{Key: "keelson.cluster-secret", Env: "KEELSON_CLUSTER_SECRET", set: func(s *Settings, text string) error {
		s.ClusterSecret = strings.TrimSpace(text) // a secret read from a file ends in a newline
		return nil
	}},
	{Key: "keelson.raft.address", Flag: "raft-addr", Env: "KEELSON_RAFT_ADDR",
		Usage: "`host:port` for other nodes (default: the HTTP port plus 2000)",
		set:   field(listenAddress, func(s *Settings) *string { return &s.RaftAddress })},
	{Key: "keelson.raft.join", Flag: "join", Env: "KEELSON_JOIN",
		Usage: "Raft `addresses` of a running cluster to join",
		set:   field(addresses, func(s *Settings) *[]string { return &s.Join })},
	{Key: "keelson.raft.non-voter", Flag: "non-voter", Env: "KEELSON_NON_VOTER", Default: "false",
		Usage: "join as a read replica, without a vote",
		set:   field(boolean, func(s *Settings) *bool { return &s.NonVoter })},
	{Key: "keelson.raft.trailing-logs", Default: strconv.Itoa(tuning.TrailingLogs),
		set: field(integer(1, 1<<30), func(s *Settings) *int { return &s.Tuning.TrailingLogs })},
	{Key: "keelson.raft.segment-size", Default: humanize.IBytes(uint64(tuning.SegmentSize)),
		set: field(size(4<<10, 1<<30), func(s *Settings) *int { return &s.Tuning.SegmentSize })},
	{Key: "keelson.tls.cert-file", Flag: "tls-cert", Env: "KEELSON_TLS_CERT",
		Usage: "PEM certificate `file`; with it the node speaks HTTPS only",
		set:   field(plain, func(s *Settings) *string { return &s.CertFile })},
	{Key: "keelson.tls.key-file", Flag: "tls-key", Env: "KEELSON_TLS_KEY", Usage: "PEM `file` of the certificate's key",
		set: field(plain, func(s *Settings) *string { return &s.KeyFile })},
	{Key: "keelson.trusted-proxies", Env: "KEELSON_TRUSTED_PROXIES",
		set: field(addressSet, func(s *Settings) *access.Addresses { return &s.Proxies })},
	{Key: "keelson.cors.origins", Env: "KEELSON_CORS_ORIGINS",
		set: field(origins, func(s *Settings) *[]string { return &s.Origins })},
	{Key: "keelson.auth.token-lifetime", Default: defaultTokenLifetime,
		set: field(duration(0, time.Second), func(s *Settings) *time.Duration { return &s.TokenLifetime })},
	{Key: "keelson.limits.document-size", Default: humanize.IBytes(uint64(limits.DocumentSize)),
		set: field(size(1, core.MaxDocumentSize), func(s *Settings) *int { return &s.Limits.DocumentSize })},
	{Key: "keelson.limits.transaction-documents", Default: strconv.Itoa(limits.WriteDocuments),
		set: field(integer(1, 10_000), func(s *Settings) *int { return &s.Limits.WriteDocuments })},
	{Key: "keelson.limits.transaction-size", Default: humanize.IBytes(uint64(limits.WriteSize)),
		set: field(size(1, core.MaxWriteSize), func(s *Settings) *int { return &s.Limits.WriteSize })},
	{Key: "keelson.limits.watches", Default: strconv.Itoa(center.DefaultMaxWatches),
		set: field(integer(1, 1<<30), func(s *Settings) *int { return &s.MaxWatches })},
	{Key: "keelson.history.versions", Default: strconv.Itoa(limits.History),
		set: field(integer(1, 100_000), func(s *Settings) *int { return &s.Limits.History })},
	{Key: "keelson.history.deleted-documents", Default: strconv.Itoa(limits.Tombstones),
		set: field(integer(1, 1<<30), func(s *Settings) *int { return &s.Limits.Tombstones })},
	{Key: "keelson.log.level", Flag: "log-level", Env: "KEELSON_LOG_LEVEL", Default: "info",
		Usage: "`level`: debug, info, warn or error",
		set: func(s *Settings, text string) error {
			if _, err := oneOf("debug", "info", "warn", "error")(text); err != nil {
				return err
			}
			return s.LogLevel.UnmarshalText([]byte(text))
		}},
	{Key: "keelson.log.format", Env: "KEELSON_LOG_FORMAT", Default: "text", set: func(s *Settings, text string) error {
		chosen, err := oneOf("text", "json")(text)
		s.LogJSON = chosen == "json"
		return err
	}},
	{Key: "keelson.plugins.dir", Flag: "plugin-dir", Env: "KEELSON_PLUGIN_DIR",
		Usage: "`folder` of the keelson-engine-* programs (default: this binary's)",
		set:   field(plain, func(s *Settings) *string { return &s.Plugins.Dir })},
	{Key: "keelson.plugins.timeout", Default: plugins.DefaultTimeout.String(),
		set: field(duration(0, time.Second/10), func(s *Settings) *time.Duration { return &s.Plugins.Timeout })},
}
