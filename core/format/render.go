package format

import (
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/json"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Output is a syntax that a tree can be rendered in.
type Output string

// The outputs. AsEnv is NAME=value lines that a POSIX shell can source.
const (
	AsJSON       = Output(JSON)
	AsYAML       = Output(YAML)
	AsProperties = Output(Properties)
	AsEnv        = Output("env")
)

// OutputNamed returns the output that a user named.
func OutputNamed(name string) (Output, error) {
	switch o := Output(strings.ToLower(name)); o {
	case AsJSON, AsYAML, AsProperties, AsEnv:
		return o, nil
	case "yml":
		return AsYAML, nil
	default:
		return "", unknownOutput(name)
	}
}

func unknownOutput(name string) error {
	return syntax.Errorf("unknown output format %q; choose json, yaml, properties or env", name)
}

// MediaType is the Content-Type of this output.
func (o Output) MediaType() string { return Format(o).MediaType() }

// Render writes n so that it reads back as the same values. Only AsEnv can fail.
//
// In properties and env, the keys of a map are relative to it, while a scalar
// or a list stands under the key that Lookup found it by.
func (n Node) Render(o Output) (string, error) {
	switch o {
	case AsJSON:
		return json.Compact(n.node) + "\n", nil
	case AsYAML:
		return dialects[YAML].Render(n.node), nil
	case AsProperties:
		return dialects[Properties].Render(n.keyed()), nil
	case AsEnv:
		variables, err := n.Variables()
		var out strings.Builder
		for _, variable := range variables {
			out.WriteString(variable.Name + "=" + shellWord(variable.Value) + "\n")
		}
		return out.String(), err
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

// Variables lists the scalars of n as environment variables: db.host is DB_HOST,
// and hosts[0] is HOSTS_0. It is an *Error if two keys make one name, or if a
// key or a value cannot be in an environment.
func (n Node) Variables() ([]Variable, error) {
	entries := entriesOf(leavesOf(n.keyed()))
	variables, keys := make([]Variable, len(entries)), make(map[string]string, len(entries))
	for i, entry := range entries {
		name, ok := variableName(entry.Key)
		if !ok {
			return nil, syntax.Errorf("the key %q cannot name a variable, which takes ASCII only; rename it, or choose another format", entry.Key)
		}
		if other, taken := keys[name]; taken {
			return nil, syntax.Errorf("the keys %q and %q are both the variable %s; rename one of them", other, entry.Key, name)
		}
		if strings.Contains(entry.Value, "\x00") {
			return nil, syntax.Errorf("the value of %q has a zero byte, which no variable can hold; encode it as base64", entry.Key)
		}
		keys[name], variables[i] = entry.Key, Variable{name, entry}
	}
	return variables, nil
}

// Variable is an entry with its name in the environment.
type Variable struct {
	Name string
	Entry
}

func variableName(key string) (name string, ok bool) {
	ok = key != ""
	name = strings.Map(func(r rune) rune {
		switch {
		case r > '~':
			ok = false
		case 'a' <= r && r <= 'z':
			return r - 'a' + 'A'
		case 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
			return r
		case r == ']':
			return -1
		}
		return '_'
	}, key)
	if name == "" || name[0] <= '9' {
		name = "_" + name
	}
	return name, ok
}

// shellWord puts a value in single quotes unless no character of it means anything to a shell.
func shellWord(value string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@+%"
	if strings.Trim(value, harmless) == "" {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
