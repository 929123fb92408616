package format

import (
	"strconv"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
	"github.com/keelson-config/keelson/core/format/internal/tree"
)

// Naming is a convention that turns keys into the names of environment variables.
type Naming string

// The conventions. The zero Naming is UpperCase.
const (
	// UpperCase makes db.host DB_HOST, and hosts[0] HOSTS_0.
	UpperCase Naming = "upper"
	// DotNet keeps each level's name, and joins them with two underscores: Db__Host, Hosts__0.
	DotNet Naming = "dotnet"
)

// NamingNamed returns the convention that a user named.
func NamingNamed(name string) (Naming, error) {
	if naming := Naming(strings.ToLower(name)); naming == UpperCase || naming == DotNet {
		return naming, nil
	}
	return "", syntax.Errorf("unknown names %q; choose %s or %s", name, UpperCase, DotNet)
}

// WithNaming returns n, with the convention that its variables are to follow.
func (n Node) WithNaming(naming Naming) Node {
	n.naming = naming
	return n
}

// Variable is an entry with its name in the environment.
type Variable struct {
	Name string
	Entry
}

// Variables lists the scalars of n as environment variables. A key of a dotenv document is its own name, and the
// others follow the Naming.
// It is an *Error if two keys make one name, or if a key or a value cannot be in an environment.
func (n Node) Variables() ([]Variable, error) {
	leaves := leavesOf(n.keyed())
	variables, keys := make([]Variable, 0, len(leaves)), make(map[string]string, len(leaves))
	for _, leaf := range leaves {
		if !leaf.Node.IsScalar() {
			continue
		}
		entry := Entry{leaf.Key, leaf.Node.Value()}
		name, err := n.variableName(leaf)
		if err != nil {
			return nil, err
		}
		if other, taken := keys[name]; taken {
			return nil, syntax.Errorf("the keys %q and %q are both the variable %s; rename one of them",
				other, entry.Key, name)
		}
		if strings.Contains(entry.Value, "\x00") {
			return nil, syntax.Errorf("the value of %q has a zero byte, "+
				"which no variable can hold; encode it as base64", entry.Key)
		}
		keys[name], variables = entry.Key, append(variables, Variable{name, entry})
	}
	return variables, nil
}

func (n Node) variableName(leaf tree.Leaf) (string, error) {
	isWholeKey := n.key == "" || n.node.Kind != Map
	switch {
	case isWholeKey && n.notes != nil && n.notes.Variables[leaf.Key]:
		return leaf.Key, nil
	case n.naming == DotNet:
		name := strings.ReplaceAll(dotNetName(leaf.Spelling, leaf.Key), ":", "__")
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return "", syntax.Errorf("the key %q cannot name a variable; rename it, or choose another format", leaf.Key)
		}
		return name, nil
	}
	name, ok := upperCaseName(leaf.Key)
	if !ok {
		return "", syntax.Errorf("the key %q cannot name a variable, which takes ASCII only; "+
			"rename it, or choose another format", leaf.Key)
	}
	return name, nil
}

// dotNetName goes by the levels of the tree, since to .NET a dot is part of a name, as in
// Logging__LogLevel__Microsoft.Hosting.
func dotNetName(parent *tree.Place, key string) string {
	if parent.Parent == nil {
		return key
	}
	step := parent.Rest(key)
	if index, _, isItem := tree.LeadingIndex(step); isItem && parent.Node.Kind == List {
		step = strconv.Itoa(index)
	}
	return strings.TrimPrefix(dotNetName(parent.Parent, parent.Key)+"__"+step, "__")
}

func upperCaseName(key string) (name string, ok bool) {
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
