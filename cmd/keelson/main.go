// Command keelson is the server and its command-line client.
package main

import "github.com/keelson-config/keelson/cmd"

func main() { cmd.Main() }
