package plugins_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/plugins"
)

// This is the whole main function of keelson-engine-ristretto.
func ExampleServe() {
	plugins.Serve(ristretto.Provider)
}

func ExampleHost() {
	// A node calls host.Find("ristretto"). Here the program is this test's own
	// binary, which calls Serve when it is started as a plugin.
	var host plugins.Host
	provider := host.Command("ristretto", os.Args[0])

	ctx := context.Background()
	engine, err := provider.Open(ctx, core.EngineConfig{Options: map[string]string{"capacity": "1MiB"}})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	if err := engine.Write(ctx, []core.Mutation{{Bucket: "shop", Key: []byte("colour"), Value: []byte("teal")}}); err != nil {
		log.Fatal(err)
	}
	value, err := engine.Get(ctx, "shop", []byte("colour"))
	fmt.Printf("%s %v %+v\n", value, err, engine.Traits())
	// Output: teal <nil> {Volatile:true Capacity:1048576 WriteDelay:0s}
}
