package embedded_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keelson-config/keelson/core"
	_ "github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/sdk"
	"github.com/keelson-config/keelson/sdk/embedded"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := core.Open(ctx, "leveldb", core.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	subscriber := embedded.New(store, nil)
	defer subscriber.Close()
	config, err := subscriber.Subscribe(ctx, "shop/prod", sdk.Optional())
	if err != nil {
		log.Fatal(err)
	}
	changed := make(chan sdk.Event)
	config.OnChange(func(event sdk.Event) { changed <- event })
	if _, err := store.Put(ctx, core.DocID{Namespace: "shop", DataID: "prod.yaml"}, "db.pool", "50"); err != nil {
		log.Fatal(err)
	}
	event := <-changed
	fmt.Println(event.Old.Int("db.pool", 10), event.New.Int("db.pool", 10))
	// Output: 10 50
}
