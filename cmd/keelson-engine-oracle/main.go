// Command keelson-engine-oracle is the oracle engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/sql/oracle"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(oracle.Provider) }
