//go:build unix

package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

// desk is a reader's terminals, in a fresh clone.
// The node has a port of its own, since the developer may be running one.
type desk struct {
	t                  *testing.T
	dir, home, address string
	screens            harness.Buffer
}

func newDesk(t *testing.T) *desk {
	return &desk{t: t, dir: clone(t), home: t.TempDir(), address: harness.FreeAddress()}
}

var staysRunning = regexp.MustCompile(`keelson (serve|watch)`)

// enter runs commands, and keeps what they export for the next.
func (d *desk) enter(script string) {
	d.t.Helper()
	command := shell(d.dir, "touch ~/exported; . ~/exported\n"+strings.ReplaceAll(script, sdk.DefaultAddress, d.address)+"\nexport -p >~/exported",
		"HOME="+d.home, "PREFIX="+d.home+"/.local", "KEELSON_LISTEN="+d.address)
	command.Stdout, command.Stderr = &d.screens, &d.screens
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		d.t.Fatal(err)
	}
	if staysRunning.MatchString(script) {
		d.t.Cleanup(func() { _, _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL), command.Wait() })
	} else if err := command.Wait(); err != nil {
		d.t.Fatalf("%s%v\n%s", script, err, d.screens.String())
	}
}

func TestTheReadmesCommands(t *testing.T) {
	serve, test, _ := strings.Cut(commands(t, "README.md", "keelson"), "\n")
	if test != "make test\n" {
		t.Fatalf("the README's second command is %q, and not the one that runs these tests", test)
	}
	d := newDesk(t)
	// Compiling may take longer than a wait for a node should.
	d.enter("go run ./cmd/keelson --version")
	d.enter(serve)
	awaitText(t, d.screens.String, "Then try:")
	mentions(t, must(fetch("http://"+d.address))(t), "<title>Keelson")
	advice := regexp.MustCompile(`(?m)^    go run .* (login|set|get) .*$`).FindAllString(d.screens.String(), -1)
	d.enter(strings.Join(advice, "\n"))
	mentions(t, d.screens.String(), "db:\n  host: localhost\n")
}

// A text block is what some terminal shows after the commands before it.
func TestTheQuickStart(t *testing.T) {
	d, shown := newDesk(t), 0
	for _, block := range readPage(t, "docs/quickstart.md").blocks {
		if block.language == "text" {
			awaitText(t, func() string { return d.screens.String()[shown:] }, block.text)
			continue
		}
		shown = len(d.screens.String())
		d.enter(block.text)
		if strings.Contains(block.text, "keelson serve") {
			awaitText(t, d.screens.String, "Keelson is listening")
			d.enter("export KEELSON_ADDR=" + d.address)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	readme := readPage(t, "README.md")
	for _, path := range slices.Concat(must(filepath.Glob(checkout+"/*.md"))(t), must(filepath.Glob(checkout+"/docs/*.md"))(t)) {
		name := must(filepath.Rel(checkout, path))(t)
		if strings.HasPrefix(name, "docs/") && !slices.Contains(readme.links, name) {
			t.Errorf("the README does not lead to %s", name)
		}
		for _, link := range readPage(t, name).links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil || anchor != "" && !slices.Contains(readPage(t, target).anchors, anchor) {
				t.Errorf("%s: there is no %s", name, link)
			}
		}
	}
}

func TestTheManualHasEveryCommand(t *testing.T) {
	reference := read(t, "docs/commands.md")
	names := regexp.MustCompile(`(?m)^([a-z]+)\t`).FindAllStringSubmatch(must(output(shell(installed(t), "./keelson __complete ''")))(t), -1)
	if len(names) == 0 {
		t.Fatal("keelson lists no commands")
	}
	for _, name := range names {
		if name[1] != "help" && !regexp.MustCompile("`"+name[1]+"[ `]").MatchString(reference) {
			t.Errorf("docs/commands.md lacks %s", name[1])
		}
	}
}
