package cmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-config/keelson/cmd/internal/release"
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins"
)

type build struct {
	release.Release
	Go       string   `json:"go"`
	Platform string   `json:"platform"`
	Linked   []string `json:"linkedEngines"`
	Plugins  []string `json:"pluginEngines"`
}

func thisBuild() build {
	host := plugins.Host{Dir: os.Getenv("KEELSON_PLUGIN_DIR")}
	return build{
		release.Current(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH,
		core.LinkedEngines(), append([]string{}, host.Names()...),
	}
}

func (b build) String() string {
	text := fmt.Sprintf("keelson %s\ncommit:  %s\nbuilt:   %s, %s\nengines: %s\nplugins: %s\n",
		b.Version, b.Commit, b.Go, b.Platform, strings.Join(b.Linked,
			", "), cmp.Or(strings.Join(b.Plugins, ", "), "none"))
	if b.Program != "" {
		text += "program: " + b.Program + "\n"
	}
	return text
}

func versionCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "version",
		Short: "Print this program's version, commit and engines",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if asJSON {
				return json.NewEncoder(command.OutOrStdout()).Encode(thisBuild())
			}
			_, err := fmt.Fprint(command.OutOrStdout(), thisBuild())
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
