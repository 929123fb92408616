package shipping

import (
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// stablePackages are those that docs/embedding.md calls stable.
var stablePackages = []string{
	"cmd", "cmd/keelsontest", "core", "core/enginetest", "core/format",
	"engines/leveldb", "engines/options", "engines/ristretto", "engines/rocksdb",
	"plugins", "plugins/enginepb", "plugins/plugintest", "sdk", "sdk/embedded", "sdk/koanfprovider",
}

// A name of a stable package is promised if the previous release's manual or examples show it.
// It may then change only with an upgrade step, which the changelog gives under that name.
func TestDocumentedNamesKeepWorking(t *testing.T) {
	t.Parallel()
	released := harness.SourceAt(t, harness.PreviousRelease)
	manual := codeIn(t, released, "README.md", "docs/*.md", "examples/*/*.go")
	changelog := codeIn(t, checkout, "CHANGELOG.md")
	before, now := loadStable(t, released), loadStable(t, checkout)
	for _, name := range stablePackages {
		for _, change := range apidiff.Changes(before[name], now[name]).Changes {
			changed, _, _ := strings.Cut(change.Message, ":")
			breaks := !change.Compatible && !isMovedType(change.Message)
			if breaks && shows(manual, name, changed) && !shows(changelog, name, changed) {
				t.Errorf("%s: %s", name, change.Message)
			}
		}
	}
}

var internalPackage = regexp.MustCompile(`github.com/keelson-config/keelson/internal/\w+\.`)

// isMovedType recognises what apidiff says of a type that has moved under internal and left an alias of its name.
// Programs compile as before. If the alias were missing, apidiff would report that name as removed.
func isMovedType(message string) bool {
	_, both, _ := strings.Cut(internalPackage.ReplaceAllString(message, ""), ": changed from ")
	before, after, found := strings.Cut(both, " to ")
	return found && before == after
}

func TestTellingMovedTypes(t *testing.T) {
	const moved = "github.com/keelson-config/keelson/internal/errkind."
	for message, want := range map[string]bool{
		"ErrInvalid: changed from Code to " + moved + "Code": true,
		"ErrInvalid: changed from Code to " + moved + "Kind": false,
		"Open: changed from func(string) to func(int)":       false,
		"Open: removed": false,
	} {
		if got := isMovedType(message); got != want {
			t.Errorf("%s: got %v, want %v", message, got, want)
		}
	}
}

func TestTellingDocumentedNames(t *testing.T) {
	const code = "core.Open(name)\nstore.Get(ctx)\n`Close`"
	for changed, want := range map[string]bool{
		"Open": true, "(*Store).Get": true, "Store.Close": true, "Close": true,
		"Get": false, "Op": false, "Store.Put": false,
	} {
		if got := shows(code, "core", changed); got != want {
			t.Errorf("%s: got %v, want %v", changed, got, want)
		}
	}
}

// shows reports whether code uses what apidiff calls Name, Type.Member or (*Type).Member.
// A member is recognised by its own name alone, so some count as documented that are not.
func shows(code, pkg, changed string) bool {
	changed, _, _ = strings.Cut(changed, ",")
	dot := strings.LastIndexByte(changed, '.')
	name := regexp.QuoteMeta(changed[dot+1:])
	pattern := "(`|\\b" + path.Base(pkg) + `\.)` + name + `\b`
	if dot >= 0 {
		pattern = "[`.]" + name + `\b|\b` + name + `[:(]`
	}
	return regexp.MustCompile(pattern).MatchString(code)
}

var markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")

// codeIn joins the Go files that match, and the code in the Markdown files.
func codeIn(t *testing.T, dir string, patterns ...string) string {
	var code []string
	for _, pattern := range patterns {
		for _, file := range must(filepath.Glob(filepath.Join(dir, pattern)))(t) {
			text := string(must(os.ReadFile(file))(t))
			if filepath.Ext(file) == ".go" {
				code = append(code, text)
			} else {
				code = append(code, markdownCode.FindAllString(text, -1)...)
			}
		}
	}
	return strings.Join(code, "\n")
}

func loadStable(t *testing.T, dir string) map[string]*types.Package {
	const module = "github.com/keelson-config/keelson/"
	// These are the flags of make build, so Go's cache serves both.
	config := &packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports, Dir: dir,
		BuildFlags: []string{"-trimpath", "-tags=nomsgpack,grpcnotrace"}, Env: append(os.Environ(), "CGO_ENABLED=0"),
	}
	patterns := slices.Clone(stablePackages)
	for i := range patterns {
		patterns[i] = module + patterns[i]
	}
	loaded := map[string]*types.Package{}
	for _, pkg := range must(packages.Load(config, patterns...))(t) {
		if len(pkg.Errors) > 0 {
			t.Fatalf("%s: %v", pkg.PkgPath, pkg.Errors)
		}
		loaded[strings.TrimPrefix(pkg.PkgPath, module)] = pkg.Types
	}
	return loaded
}
