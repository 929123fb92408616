// Command keelson-engine-mysql is the mysql engine as a plugin.
package main

import (
	"github.com/keelson-config/keelson/engines/sql/mysql"
	"github.com/keelson-config/keelson/plugins"
)

func main() { plugins.Serve(mysql.Provider) }
