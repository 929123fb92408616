// Command keelson-engine-pebble stores a Keelson node's data in Pebble.
// It is an example of an engine that is built outside Keelson's module.
package main

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(core.Provider{Name: "pebble", Open: open}) }
