package plugins

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

// scanWindow is how far a plugin may run ahead of an iterator's reader.
const scanWindow = 256 << 10

// launch holds what is needed to start a plugin.
type launch struct {
	name      string
	command   *exec.Cmd
	plaintext bool
	timeout   time.Duration
	// timeoutSetting is the name by which the user knows timeout.
	timeoutSetting string
	log            *logRelay
}

// connection is one run of a plugin, from the host's side.
type connection struct {
	launch
	process *process
	client  *plugin.Client
	rpc     enginepb.EngineClient
	// socketDir is made by go-plugin, which fails to remove it if the program could not be run.
	socketDir string

	// alive ends when the host abandons the plugin. Its cause is the error that calls return from then on.
	alive context.Context
	end   context.CancelCauseFunc
}

func newConnection(l launch) *connection {
	c := &connection{launch: l, process: &process{command: l.command, log: l.log, exited: make(chan struct{})}}
	c.alive, c.end = context.WithCancelCause(context.Background())
	return c
}

func (c *connection) connect() error {
	tlsConfig, certificate, err := newClientTLS()
	if err != nil {
		return err
	}
	config := &plugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: versions(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		TLSConfig:        tlsConfig,
		StartTimeout:     c.timeout,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       c.log.writer(),
		SyncStderr:       c.log.writer(),
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(scanWindow),
			grpc.WithStaticConnWindowSize(16 * scanWindow),
			grpc.WithDisableRetry(),
			grpc.WithIdleTimeout(0), // There is no socket to connect to again.
		},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketDir string) (runner.Runner, error) {
			// On Windows a plugin listens on TCP. By default go-plugin would start at port 10000,
			// which another program may want.
			c.command.Env, c.socketDir = append(spec.Env, "PLUGIN_MIN_PORT=0", "PLUGIN_MAX_PORT=0"), socketDir
			if !c.plaintext {
				c.command.Env = append(c.command.Env, "PLUGIN_CLIENT_CERT="+string(certificate))
			}
			return c.process, nil
		},
	}
	c.client = plugin.NewClient(config)
	if _, err := c.client.Start(); err != nil {
		return c.explainStart(err)
	}

	// Start has put the plugin's certificate, if it printed one, in RootCAs.
	if c.plaintext {
		config.TLSConfig = nil
	} else if tlsConfig.RootCAs == nil {
		return c.errorf(core.ErrInvalid, "does not speak mutual TLS; to run it anyway, "+
			"set keelson.plugins.programs.%s.plaintext to true, "+
			"or give `keelson engine test` or `bench` --plaintext", c.name)
	}
	defer c.startTimeout("the host's first message").Stop()
	protocol, err := c.client.Client()
	if err != nil {
		return c.explain(context.Background(), err, nil)
	}
	// The socket's file is no longer needed. Remove it now, since a host that is killed could not do so later.
	_ = os.RemoveAll(c.socketDir) // disconnect tries again.
	dispensed, err := protocol.Dispense(serviceName)
	c.rpc, _ = dispensed.(enginepb.EngineClient)
	return err
}

func (c *connection) explainStart(err error) error {
	if c.command.Process == nil {
		return c.errorf(core.ErrUnavailable,
			"did not start: %v; check that it was built for this system, and that a script's interpreter exists", err)
	}
	c.process.awaitExit()
	oneLine := strings.Join(strings.Fields(err.Error()), " ")
	return c.errorf(core.ErrUnavailable, "did not start: %s%s", oneLine, c.log.lastOutput())
}

func (c *connection) errorf(code core.Code, format string, args ...any) error {
	return core.Errorf(code, "plugin %s "+format, append([]any{c.name}, args...)...)
}

// abort makes every call fail with the cause, and kills the plugin so that none takes effect later.
func (c *connection) abort(cause error) {
	c.end(cause)
	c.process.kill()
}

// startTimeout returns a timer that aborts the plugin, unless it is stopped in time.
func (c *connection) startTimeout(call string) *time.Timer {
	return time.AfterFunc(c.timeout, func() {
		c.abort(c.errorf(core.ErrUnavailable, "did not answer %s within %v, and was killed; "+
			"if it is only slow, raise %s", call, c.timeout, c.timeoutSetting))
	})
}

// bound returns a context that also ends when the plugin is abandoned.
func (c *connection) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.alive, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// unary makes one call under the time-out.
func unary[Request, Reply any](ctx context.Context, c *connection, name string,
	call func(context.Context, Request, ...grpc.CallOption) (Reply, error), request Request,
) (Reply, error) {
	callCtx, cancel := c.bound(ctx)
	defer cancel()
	var trailer metadata.MD
	timer := c.startTimeout(name)
	reply, err := call(callCtx, request, grpc.Trailer(&trailer))
	timer.Stop()
	return reply, c.explain(ctx, err, trailer)
}

// explain turns a gRPC failure into the engine's own error, or into what became of the plugin.
func (c *connection) explain(ctx context.Context, err error, trailer metadata.MD) error {
	if err == nil {
		return nil
	}
	message := c.log.redact(status.Convert(err).Message())
	switch code := trailer.Get(codeTrailer); {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(code) > 0:
		return core.Errorf(core.Code(code[0]), "plugin %s: %s", c.name, message)
	case c.alive.Err() != nil:
	case status.Code(err) == codes.DeadlineExceeded:
		return errors.Join(context.DeadlineExceeded, c.errorf(core.ErrUnavailable, "ran out of time: %s", message))
	case status.Code(err) != codes.Unavailable:
		return core.Errorf(core.ErrInternal, "plugin %s: %s", c.name, message)
	case c.process.awaitExit():
		c.end(crash{c.errorf(core.ErrUnavailable, "exited: %s", c.process.exitReason())})
	default:
		c.abort(c.errorf(core.ErrUnavailable, "is out of reach, and was killed: %s", message))
	}
	return context.Cause(c.alive)
}

// crash is an error that is also core.ErrCrashed.
type crash struct{ error }

func (c crash) Unwrap() []error { return []error{c.error, core.ErrCrashed} }

// disconnect ends the process, whatever its state, and frees what go-plugin holds.
func (c *connection) disconnect() {
	c.end(c.errorf(core.ErrUnavailable, "is closed"))
	c.process.stop()
	if c.client == nil {
		return
	}
	defer os.RemoveAll(c.socketDir)
	// Kill waits for the process, which even SIGKILL cannot free from a dead disk.
	freed := make(chan struct{})
	go func() {
		defer close(freed)
		c.client.Kill()
	}()
	select {
	case <-freed:
	case <-time.After(exitGrace):
	}
}
