// Package node wires a store, Raft, the center and HTTP into one running node.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/keelson-config/keelson/cmd/internal/release"
	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/raft"
	"github.com/keelson-config/keelson/transport"
)

// drainTimeout is how long a stopping node lets requests finish.
const drainTimeout = 10 * time.Second

// engineWriteDelay is how far the engine may trail the log in a burst of writes. Batching them means fewer rows to
// write.
const engineWriteDelay = 250 * time.Millisecond

// RaftDir is where in a data folder the node's identity, log and snapshots are.
func RaftDir(dataDir string) string { return filepath.Join(dataDir, "raft") }

// Ready describes a node that has caught up and takes requests.
type Ready struct {
	// Address is the HTTP host:port for clients.
	Address string
	// First is set if the data folder was empty at the start.
	First bool
	// Password is set if this start generated it. PasswordFile holds it then.
	Password, PasswordFile string
}

// Run serves until ctx ends or the node cannot go on. It calls ready once, if the node gets that far.
func Run(ctx context.Context, s *settings.Settings, logger *slog.Logger, ready func(Ready)) (err error) {
	// Whatever can be refused without touching the data folder is refused first.
	provider, err := core.Lookup(s.Engine, &s.Plugins)
	if err != nil {
		return err
	}
	initialFile, missingFile := readInitialFile(s)
	if missingFile != nil && !errors.Is(missingFile, os.ErrNotExist) {
		return missingFile
	}
	serving := transport.Options{Proxies: s.Proxies, Origins: s.Origins, Logger: logger}
	if s.CertFile != "" {
		if serving.TLS, err = transport.LoadTLS(s.CertFile, s.KeyFile, logger); err != nil {
			return err
		}
	}
	httpListener, err := listen(s.Listen, "--listen or KEELSON_LISTEN")
	if err != nil {
		return err
	}
	defer httpListener.Close()
	raftListener, err := listen(s.RaftAddress, "--raft-addr or KEELSON_RAFT_ADDR")
	if err != nil {
		return err
	}
	state := Ready{Address: cmp.Or(s.Advertise, dialable(httpListener, ownHost(s, raftListener)))}

	member, err := raft.Open(raft.Config{
		Dir: RaftDir(s.DataDir), Listener: raftListener, Secret: []byte(s.ClusterSecret), Group: s.Group,
		Peers: s.Peers, Join: s.Join, NonVoter: s.NonVoter, Logger: logger, Tuning: s.Tuning,
		Unfence: s.Unfence, EngineFolders: engineFolders(s, provider),
		HTTPAddress: state.Address, RaftAddress: dialable(raftListener, ownHost(s, raftListener)),
		Version: release.Current().Version,
	})
	if err != nil {
		return err
	}
	var store core.ConfigStoreManager
	defer func() { err = errors.Join(err, member.Close(), closeStore(store, s.DestroyOnShutdown)) }()
	state.First = member.ClusterID() == ""
	genesis, err := newGenesis(s, &state, logger, initialFile, missingFile)
	if err != nil {
		return err
	}
	storage := engineOptions(s, member.Copy(), logger)
	storage.Log, storage.WriteDelay = member, engineWriteDelay
	// A new node gets no stand-in: it has nothing to serve, and an unreachable database probably means a wrong
	// address.
	if s.EngineURL != "" && !state.First {
		storage.StandIn = ristretto.Provider
	}
	if store, err = center.OpenStore(ctx, provider, storage); err != nil {
		return err
	}
	if err := member.Start(store); err != nil {
		return err
	}
	if err := noteCopyName(s, member.Copy()); err != nil {
		logger.Warn("cannot note the name of this node's rows beside its engine", "error", err)
	}

	logger.Info("listening", "http", httpListener.Addr().String(), "raft", raftListener.Addr().String(),
		"node", member.NodeID(), "engine", s.Engine, "dataDir", s.DataDir, "version", release.Current().Version)
	if s.Tuning.NoSync {
		logger.Warn("server.raft.sync is false: a power cut can lose acknowledged writes")
	}
	service, err := center.New(center.Options{
		Store: store, Cluster: member, TokenLifetime: s.TokenLifetime, MaxWatches: s.MaxWatches,
		PasswordCost: s.PasswordCost, Logger: logger,
	})
	if err != nil {
		return err
	}
	serving.Center = service
	serving.AddressIsGuessed = s.Advertise == "" && httpListener.Addr().(*net.TCPAddr).IP.IsUnspecified()
	if s.LiveLogLevel != nil {
		followOwnDocument(store, s, logger)
	}
	return serve(ctx, member, transport.New(serving), httpListener, func(ctx context.Context) error {
		if err := service.Initialize(ctx, genesis); err != nil {
			return err
		}
		logger.Info("ready", "revision", store.Revision())
		ready(state)
		return nil
	})
}

// serve runs until ctx ends, and then returns nil, or until the server, the node or initialize fails.
func serve(
	ctx context.Context, member *raft.Node, server *transport.Server, listener net.Listener,
	initialize func(context.Context) error,
) error {
	running, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { stop(server.Serve(listener)) })
	tasks.Go(func() {
		if err := initialize(running); err != nil {
			stop(err)
		}
	})
	select {
	case <-running.Done():
	case <-member.Done():
		stop(member.Err())
	}
	draining, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	server.Shutdown(draining)
	tasks.Wait()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	return nil
}

func closeStore(store core.ConfigStoreManager, destroy bool) error {
	switch {
	case store == nil:
		return nil
	case destroy:
		return store.Destroy()
	}
	return store.Close()
}
