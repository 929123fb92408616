// Command keelson-engine-postgres is the postgres engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/sql/postgres"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(postgres.Provider) }
