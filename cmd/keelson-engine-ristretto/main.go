// Command keelson-engine-ristretto is the ristretto engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(ristretto.Provider) }
