package core_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keelson-config/keelson/core"
	_ "github.com/keelson-config/keelson/engines/leveldb"
	_ "github.com/keelson-config/keelson/engines/ristretto"
)

// Without a Log, a store is an embedded library.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "keelson")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := core.Open(ctx, "leveldb", core.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	prod := core.DocID{Namespace: "shop", DataID: "prod.yaml"}
	fmt.Println(store.PutAll(ctx, prod, map[string]string{"db.host": "primary", "db.pool": "8"}))
	fmt.Println(store.Put(ctx, prod, "db.pool", "16"))
	fmt.Println(store.Get(prod, "db.pool"))
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 16 <nil>
}

func ExampleNotifier() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "keelson")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := core.Open(ctx, "ristretto", core.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	prod := core.DocID{Namespace: "shop", DataID: "prod.properties"}
	events := make(chan core.ConfigEvent)
	defer store.RemoveConfigListener(store.AddConfigListener(prod, func(event core.ConfigEvent) { events <- event }))
	for _, level := range []string{"info", "debug"} {
		if _, err := store.Put(ctx, prod, "log.level", level); err != nil {
			log.Fatal(err)
		}
		for _, change := range (<-events).Changes {
			fmt.Printf("%s %s: %q to %q\n", change.Kind, change.Key, change.Old, change.New)
		}
	}
	// Output:
	// added log.level: "" to "info"
	// changed log.level: "info" to "debug"
}

// Commit changes several documents at one revision, or none of them.
func ExampleDocuments() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "keelson")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := core.Open(ctx, "ristretto", core.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	create := core.Write{Author: "deploy", Ops: []core.Op{
		{Kind: core.PutText, ID: core.DocID{Namespace: "shop", DataID: "db.yaml"}, Text: "pool: 8\n", If: core.IfVersion(0)},
		{Kind: core.SetKey, ID: core.DocID{Namespace: "shop", DataID: "app.yaml"}, Key: "db.enabled", Text: "true"},
	}}
	for range 2 {
		result, err := store.Commit(ctx, create)
		fmt.Println(result.Revision, err)
	}
	store.Read(func(view core.State) {
		for doc := range view.Documents("shop", "") {
			fmt.Printf("%s %d %q\n", doc.ID, doc.Version, doc.Text)
		}
	})
	// Output:
	// 1 <nil>
	// 0 shop/db.yaml already exists, at version 1
	// shop/app.yaml 1 "db:\n  enabled: true\n"
	// shop/db.yaml 1 "pool: 8\n"
}
