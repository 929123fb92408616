// Command keelson-engine-mongodb is the mongodb engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/mongodb"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(mongodb.Provider) }
