package koanfprovider_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/knadh/koanf/v2"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/sdk/koanfprovider"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	server, err := keelsontest.Start(map[string]string{"shop/prod.yaml": "db: {pool: 10, timeout: 2s, ports: [1, 2], version: 1.10}"})
	check(err)
	defer server.Close()
	config, err := server.Subscribe(ctx, "shop/prod")
	check(err)

	provider, k := koanfprovider.New(config), koanf.New(".")
	check(k.Load(provider, nil))
	var db struct{ Pool int }
	check(k.Unmarshal("db", &db))
	fmt.Println(db.Pool, k.Duration("db.timeout"), k.Ints("db.ports"), k.String("db.version"))

	notices := make(chan error)
	check(provider.Watch(func(_ any, err error) { notices <- err }))
	_, err = server.Set(ctx, "shop/prod.yaml", "db.pool", "50")
	check(errors.Join(err, <-notices, k.Load(provider, nil)))
	fmt.Println(k.Int("db.pool"))

	_, err = server.Delete(ctx, "shop/prod.yaml")
	check(err)
	fmt.Println(errors.Is(<-notices, sdk.ErrNotFound))
	check(provider.Unwatch())
	// Output:
	// 10 2s [1 2] 1.10
	// 50
	// true
}
