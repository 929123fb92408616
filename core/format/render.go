package format

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/json"
	"github.com/keelson-config/keelson/core/format/internal/properties"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Output is a syntax that a tree can be rendered in.
type Output string

// The outputs. The last three are lines of NAME=value, whose readers disagree about quotes.
const (
	AsJSON       = Output(JSON)
	AsYAML       = Output(YAML)
	AsProperties = Output(Properties)
	// AsEnv is for a POSIX shell to source.
	AsEnv = Output("env")
	// AsDotenv is for dotenv libraries, and Node.js's --env-file.
	AsDotenv = Output(Dotenv)
	// AsDocker is for Docker's --env-file and kubectl's --from-env-file, which take a line as it is.
	AsDocker = Output("docker")
)

// OutputChoices names every output, for a message.
const OutputChoices = "json, yaml, properties, env, dotenv or docker"

// OutputNamed returns the output that a user named.
func OutputNamed(name string) (Output, error) {
	switch o := Output(strings.ToLower(name)); o {
	case AsJSON, AsYAML, AsProperties, AsEnv, AsDotenv, AsDocker:
		return o, nil
	case "yml":
		return AsYAML, nil
	default:
		return "", unknownOutput(name)
	}
}

func unknownOutput(name string) error {
	return syntax.Errorf("unknown output format %q; choose %s", name, OutputChoices)
}

// MediaType is the Content-Type of this output.
func (o Output) MediaType() string { return Format(o).MediaType() }

// HasVariables reports whether the output is a file of environment variables.
func (o Output) HasVariables() bool { return o == AsEnv || o == AsDotenv || o == AsDocker }

// Render writes n so that it reads back as the same values. Only a file of variables can fail, for what it cannot hold.
//
// In properties and variables, the keys of a map are relative to it, while a scalar
// or a list stands under the key that Lookup found it by.
func (n Node) Render(o Output) (string, error) {
	switch {
	case o == AsJSON:
		return json.Compact(n.node) + "\n", nil
	case o == AsYAML:
		return dialects[YAML].Render(n.withTags()), nil
	case o == AsProperties:
		return properties.RenderASCII(n.keyed()), nil
	case o.HasVariables():
		return n.renderVariables(o)
	default:
		return "", unknownOutput(string(o))
	}
}

// MarshalJSON lets a Node stand within a larger JSON value.
func (n Node) MarshalJSON() ([]byte, error) { return []byte(json.Compact(n.node)), nil }

// keyed returns n as a map.
func (n Node) keyed() *tree.Node {
	if n.node.Kind == Map {
		return n.node
	}
	return &tree.Node{Kind: Map, Children: []*tree.Node{n.node.Named(n.key)}}
}
