package readers

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/core/format"
)

type values = map[string]any

// reader returns the values of each file, or nil for one that it refuses.
type reader func(t *testing.T, paths []string) []values

// program finds one that .ci/run has installed, or else one on the PATH.
func program(t *testing.T, folder, name string) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	for _, candidate := range []string{filepath.Join(cache, "keelson-ci", folder, "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Skipf("needs %s", name)
	return ""
}

func decodeOutput[T any](t *testing.T, command *exec.Cmd) (decoded T) {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &decoded)
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", command.Path, err, &complaints)
	}
	return decoded
}

func python(library string) reader {
	return func(t *testing.T, paths []string) []values {
		interpreter := program(t, "venv", "python3")
		if exec.Command(interpreter, "-c", "import dotenv, yaml, tomllib").Run() != nil {
			t.Skip("needs Python 3.11 with python-dotenv and PyYAML")
		}
		return decodeOutput[[]values](t, exec.Command(interpreter, append([]string{"read.py", library}, paths...)...))
	}
}

func java(as string) reader {
	return func(t *testing.T, paths []string) []values {
		return decodeOutput[[]values](t, exec.Command(program(t, "", "java"), append([]string{"Read.java", as}, paths...)...))
	}
}

func node(t *testing.T, paths []string) []values {
	const script = `console.log(JSON.stringify(process.argv.slice(1).map((path) => util.parseEnv(fs.readFileSync(path, "utf8")))))`
	return decodeOutput[[]values](t, exec.Command(program(t, "node", "node"), append([]string{"-e", script}, paths...)...))
}

func kubectl(t *testing.T, paths []string) (read []values) {
	for _, path := range paths {
		command := exec.Command(program(t, "kubectl", "kubectl"), "create", "configmap", "c", "--from-env-file", path, "--dry-run=client", "-o", "json", "--server=http://127.0.0.1:1")
		command.Env = []string{"HOME=" + t.TempDir()}
		read = append(read, decodeOutput[struct{ Data values }](t, command).Data)
	}
	return read
}

func shell(t *testing.T, paths []string) (read []values) {
	for _, path := range paths {
		output, err := exec.Command(program(t, "", "sh"), "-c", `set -a; . "$0"; exec env -0`, path).Output()
		if err != nil {
			t.Fatal(err)
		}
		found := values{}
		for variable := range strings.SplitSeq(string(output), "\x00") {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "V_") {
				found[name] = value
			}
		}
		read = append(read, found)
	}
	return read
}

func save(t *testing.T, texts ...string) (paths []string) {
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// join strings together up to most of the pieces.
func join(random *rand.Rand, most int, pieces ...string) (text string) {
	for range random.IntN(most + 1) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func awkwardValues() []string {
	list := []string{"two words", "it's", "café", "p#w", "", "on", "0071", "1e3", "1_000", "2024-03-05", "~", `C:\new`, "a\nb"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		list = append(list, join(random, 5, "a", "n", "7", " ", "\t", "\n", "\r", "'", `"`, "`", `\`, "$", "${", "}", "#", "=", ":", "!", "-", ".", "é", "北", "🚀", "\u00a0", "\u0085", "\u2028", "\x1b"))
	}
	return list
}

func render(t *testing.T, of any, output format.Output) (string, error) {
	t.Helper()
	encoded, _ := json.Marshal(of)
	tree, err := format.FromJSON(encoded, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tree.Render(output)
}

func TestEveryOutputReadsBack(t *testing.T) {
	for _, c := range []struct {
		output  format.Output
		readers map[string]reader
		// leastHeld is the share of the awkward values, in percent, that the output must not refuse.
		leastHeld int
	}{
		{format.AsEnv, map[string]reader{"sh": shell}, 100},
		{format.AsDotenv, map[string]reader{"python-dotenv": python("dotenv"), "node": node}, 80},
		{format.AsDocker, map[string]reader{"kubectl": kubectl}, 75},
		{format.AsProperties, map[string]reader{"stream": java("bytes"), "reader": java("text")}, 100},
		{format.AsYAML, map[string]reader{"PyYAML": python("yaml")}, 100},
		{format.AsJSON, map[string]reader{"Python": python("json")}, 100},
	} {
		all, held := awkwardValues(), values{}
		for i, value := range all {
			if _, err := render(t, values{"V": value}, c.output); err == nil {
				held[fmt.Sprint("V_", i)] = value
			} else if i < 5 {
				t.Errorf("%s refuses %q", c.output, value)
			}
		}
		text, err := render(t, held, c.output)
		if err != nil || 100*len(held) < c.leastHeld*len(all) {
			t.Fatalf("%s holds %d of %d values: %v", c.output, len(held), len(all), err)
		}
		for name, read := range c.readers {
			t.Run(string(c.output)+"/"+name, func(t *testing.T) {
				t.Parallel()
				if diff := cmp.Diff(held, read(t, save(t, text))[0]); diff != "" {
					t.Errorf("(-written +read):\n%s", diff)
				}
			})
		}
	}
}

func TestNumbersStayNumbersInYAML(t *testing.T) {
	var want values
	numbers := json.RawMessage(`{"a": 1e-05, "b": 1.5e3, "c": 2E+10, "d": 1.5e-7, "e": 1.10, "f": -3, "g": 1e3}`)
	text, err := render(t, numbers, format.AsYAML)
	if err != nil || json.Unmarshal(numbers, &want) != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, python("yaml")(t, save(t, text))[0]); diff != "" {
		t.Errorf("(-written +read):\n%s", diff)
	}
}

// keelson returns nil for a text that cannot be published.
func keelson(f format.Format, text string) (read values, warned bool) {
	parsed, err := format.Parse(f, text)
	if err != nil || len(parsed.Refusals("")) > 0 {
		return nil, false
	}
	read = values{}
	for _, entry := range parsed.Entries() {
		read[entry.Key] = entry.Value
	}
	return read, len(parsed.Warnings()) > 0
}

// Whatever Keelson takes without a word, both readers read alike.
func TestDotenvAgainstItsReaders(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var texts []string
	var read []values
	for len(texts) < 1000 {
		text, end := "", one("\n", "\r\n")
		for i := range 1 + random.IntN(3) {
			quote := one("", "", "'", `"`)
			value := join(random, 4, "a", "n", " ", "=", "#", "$B", "${B}", `\`, `\n`, "'", `"`, "é", end)
			text += one("", "", "# note"+end, end) + one("", "", "export ") + fmt.Sprint(one("A", "http_proxy", "a.b-"), i) +
				one("=", "=", " = ") + quote + value + quote + one("", "", " ", " # note") + end
		}
		// Node.js 20 takes an indented comment, or a line of spaces, for the start of the next name.
		if found, warned := keelson(format.Dotenv, text); found != nil && !warned && !strings.Contains(text, "\n ") {
			texts, read = append(texts, text), append(read, found)
		}
	}
	paths := save(t, texts...)
	for name, other := range map[string]reader{"python-dotenv": python("dotenv-literal"), "node": node} {
		t.Run(name, func(t *testing.T) {
			differing := 0
			for i, theirs := range other(t, paths) {
				if !cmp.Equal(theirs, read[i]) && differing < 10 {
					differing++
					t.Errorf("%q: they read %q, and Keelson %q", texts[i], theirs, read[i])
				}
			}
		})
	}
}

func TestEscapesAndLineEnds(t *testing.T) {
	pieces := []string{
		"a", " ", "\t", "\n", "\r\n", "\r", "\f", "\x7f", "\u0085", "\u2028", "\u00a0", "é", "\\\n", "\\\r\n", "\\ \n", "\\\t", `\ `,
		`\0`, `\a`, `\b`, `\t`, `\n`, `\v`, `\f`, `\r`, `\e`, `\"`, `\/`, `\\`, `\N`, `\_`, `\L`, `\P`, `\q`, `\x41`, `\xe9`,
		`\u00e9`, `\u0000`, `\ud83d`, `\u12`, `\U0001F680`, `\U00110000`,
	}
	for _, c := range []struct {
		format format.Format
		frames []string
		extra  []string
	}{
		{format.JSON, []string{`{"k": "x%sx"}`}, []string{`\ud83d\ude80`}},
		{format.YAML, []string{`k: "x%sx"`, "k: 'x%sx'", "k: |\r\n  x%sx\r\n", "k: >-\n  x%sx"}, []string{"\n  ", "\r\n  "}},
		{format.TOML, []string{`k = "x%sx"`, "k = 'x%sx'", `k = """%sx"""`, "k = '''%sx'''"}, nil},
	} {
		t.Run(string(c.format), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(5, 6))
			var texts []string
			for i := range 3000 {
				texts = append(texts, fmt.Sprintf(c.frames[i%len(c.frames)], join(random, 3, append(c.extra, pieces...)...)))
			}
			agreed, differing := 0, 0
			for i, theirs := range python(string(c.format))(t, save(t, texts...)) {
				ours, _ := keelson(c.format, texts[i])
				switch {
				case cmp.Equal(ours, theirs):
					agreed++
				// YAML's two versions disagree about the first two, and the others are new in TOML 1.1.
				case ours == nil && c.format == format.YAML && strings.ContainsAny(texts[i], "\u0085\u2028"):
				case theirs == nil && c.format == format.TOML && (strings.Contains(texts[i], `\e`) || strings.Contains(texts[i], `\x`)):
				case differing < 15:
					differing++
					t.Errorf("%q: Python reads %q, and Keelson %q", texts[i], theirs, ours)
				}
			}
			t.Logf("%d of %d agree", agreed, len(texts))
		})
	}
}
