package plugins_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/plugins"
)

// TestMain lets the test binary stand in for a plugin, and for a host that a test will kill.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv("KEELSON_PLUGIN") != "":
		plugins.Serve(core.Provider{Name: "puppet", Open: openPuppet})
	case os.Getenv(hostVariable) != "":
		if err := actAsHost(os.Getenv(hostVariable)); err != nil {
			fmt.Println(err)
		}
	default:
		m.Run()
	}
}

const hostVariable = "TEST_HOST_OF"

// actAsHost prints its plugin's process id, and closes the plugin when interrupted.
func actAsHost(program string) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	engine, err := new(plugins.Host).Command("puppet", program).Open(context.Background(), core.EngineConfig{})
	if err != nil {
		return err
	}
	pid, err := engine.Get(context.Background(), "pid", nil)
	fmt.Printf("%s\n", pid)
	<-interrupted.Done()
	fmt.Println("closed:", errors.Join(err, engine.Close()))
	return nil
}

// puppet is a sound engine, but for some buckets whose names tell it what to do.
type puppet struct {
	core.Engine
	config core.EngineConfig
}

func openPuppet(ctx context.Context, config core.EngineConfig) (core.Engine, error) {
	if order, ok := config.Options["open"]; ok {
		return nil, obey(order)
	}
	engine, err := ristretto.Open(ctx, config)
	return puppet{engine, config}, err
}

func obey(order string) error {
	switch verb, object, _ := strings.Cut(order, " "); verb {
	case "hang":
		select {}
	case "panic":
		panic(object)
	case "fail":
		return fmt.Errorf("as ordered: %w", core.Code(object))
	case "say":
		return errors.New(object)
	}
	return nil
}

func (p puppet) Get(ctx context.Context, bucket string, key []byte) ([]byte, error) {
	switch bucket {
	case "pid":
		return fmt.Append(nil, os.Getpid()), nil
	case "process":
		return fmt.Append(nil, os.Args, os.Environ()), nil
	case "settings":
		return fmt.Appendf(nil, "%s %s", p.config.Dir, p.config.URL), nil
	case "log":
		p.config.Logger.Error("logged "+p.config.URL, "count", 12345678901, "url", p.config.URL)
		fmt.Println("printed to standard output")
		_, err := io.WriteString(os.Stderr, "printed to standard error\n")
		return nil, err
	}
	if err := obey(bucket); err != nil {
		return nil, err
	}
	return p.Engine.Get(ctx, bucket, key)
}

func (p puppet) Write(ctx context.Context, batch []core.Mutation) error {
	for _, mutation := range batch {
		if err := obey(mutation.Bucket); err != nil {
			return err
		}
	}
	return p.Engine.Write(ctx, batch)
}

func (p puppet) Scan(ctx context.Context, bucket string, from, to []byte) (core.Iterator, error) {
	if order, ok := strings.CutPrefix(bucket, "later "); ok {
		return &failingLater{order: order}, nil
	}
	if err := obey(bucket); err != nil {
		return nil, err
	}
	return p.Engine.Scan(ctx, bucket, from, to)
}

// failingLater yields one pair that fills a page, and then obeys its order.
type failingLater struct {
	order string
	calls int
	err   error
}

func (f *failingLater) Next() bool {
	if f.calls++; f.calls > 1 {
		f.err = obey(f.order)
	}
	return f.calls == 1
}

func (f *failingLater) Key() []byte   { return []byte("k") }
func (f *failingLater) Value() []byte { return make([]byte, 100_000) }
func (f *failingLater) Err() error    { return f.err }
func (f *failingLater) Close() error  { return nil }
