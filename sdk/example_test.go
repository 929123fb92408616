package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	server := must(keelsontest.Start(map[string]string{"shop/base.yaml": "db: {pool: 10, timeout: 2s}", "shop/prod.properties": "db.pool=50"}))
	defer server.Close()
	ctx := context.Background()

	client := must(sdk.New(server.Config())) // in a program: sdk.FromEnv()
	defer client.Close()
	config := must(client.Subscribe(ctx, "shop/base,prod"))
	fmt.Println(config.Int("db.pool", 1), config.Duration("db.timeout", time.Second))

	changes := make(chan sdk.KeyChange)
	config.OnKey("db.pool", func(change sdk.KeyChange) { changes <- change })
	must(server.Set(ctx, "shop/prod.properties", "db.pool", "80"))
	change := <-changes
	fmt.Println(change.Old, "->", change.New)
	// Output:
	// 50 2s
	// 50 -> 80
}

func ExampleBind() {
	server := must(keelsontest.Start(map[string]string{"shop/prod.yaml": "db: {host: db1, max-idle: 5m}"}))
	defer server.Close()
	config := must(server.Subscribe(context.Background(), "shop/prod"))

	type Database struct {
		Host    string
		Port    int
		MaxIdle time.Duration
	}
	database := must(sdk.Bind(config, "db", Database{Port: 5432}))
	fmt.Printf("%+v\n", database.Load())
	// Output: {Host:db1 Port:5432 MaxIdle:5m0s}
}

func ExampleSnapshot() {
	server := must(keelsontest.Start(map[string]string{"shop/routes": "default: blue", "shop/pools": "blue: 10.0.0.1"}))
	defer server.Close()
	routes := must(server.Subscribe(context.Background(), "shop/routes"))
	pools := must(server.Subscribe(context.Background(), "shop/pools"))

	// A transaction that renames the pool in both documents cannot fall between these reads.
	now := server.Snapshot()
	pool := must(now.Of(routes)).String("default", "")
	fmt.Println(must(now.Of(pools)).String(pool, ""))
	// Output: 10.0.0.1
}

func ExampleLogLevel() {
	server := must(keelsontest.Start(map[string]string{"shop/prod": "log.level: debug"}))
	defer server.Close()
	config := must(server.Subscribe(context.Background(), "shop/prod"))

	handler := slog.NewTextHandler(log.Writer(), &slog.HandlerOptions{Level: sdk.LogLevel(config, "log.level", slog.LevelInfo)})
	fmt.Println(handler.Enabled(context.Background(), slog.LevelDebug))
	// Output: true
}

func ExampleIfVersion() {
	server := must(keelsontest.Start(map[string]string{"shop/prod": "pool: 10"}))
	defer server.Close()
	client, ctx := server.Client, context.Background()

	seen := must(client.Get(ctx, "shop/prod"))
	must(client.Set(ctx, "shop/prod", "pool", "20", sdk.Message("someone else's edit")))
	_, err := client.Put(ctx, "shop/prod", "pool: 30", sdk.IfVersion(seen.Version))
	fmt.Println(errors.Is(err, sdk.ErrVersionMismatch))
	// Output: true
}
