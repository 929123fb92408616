package format_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/format"
)

const (
	jarVariable = "KEELSON_TEST_HOCON_JAR"
	fetchJar    = "mvn dependency:get -Dartifact=com.typesafe:config:1.4.3 -Dtransitive=false"
)

// readInJava returns what testdata/Reference.java prints for each text.
func readInJava(t *testing.T, f format.Format, texts []string) []string {
	t.Helper()
	if _, err := exec.LookPath("javac"); err != nil {
		t.Skip("java is missing: install a JDK, version 11 or later")
	}
	jar := os.Getenv(jarVariable)
	if jar == "" {
		home, _ := os.UserHomeDir()
		jar = filepath.Join(home, ".m2/repository/com/typesafe/config/1.4.3/config-1.4.3.jar")
		if _, err := os.Stat(jar); err != nil {
			t.Skipf("the com.typesafe:config jar is missing: run %q, or set %s", fetchJar, jarVariable)
		}
	}
	var in, problems bytes.Buffer
	for _, text := range texts {
		in.WriteString(base64.StdEncoding.EncodeToString([]byte(text)) + "\n")
	}
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", jar, filepath.Join("testdata", "Reference.java"), string(f))
	java.Stdin, java.Stderr = &in, &problems
	out, err := java.Output()
	answers := strings.Fields(string(out))
	if err != nil || len(answers) != len(texts) {
		t.Fatalf("java gave %d answers to %d texts: %v\n%s", len(answers), len(texts), err, &problems)
	}
	return answers
}

// compareWithJava expects the same verdict on each generated text, and values that are alike.
func compareWithJava(t *testing.T, f format.Format, generate func(*generator) string, alike func(*format.Document, any) bool) {
	var texts []string
	eachSeed(t, 15*seeds, func(g *generator) { texts = append(texts, generate(g)) })
	valid, differences := 0, 0
	for i, answer := range readInJava(t, f, texts) {
		d, err := format.Parse(f, texts[i])
		if answer == "unknown" || answer == "invalid" && err != nil {
			continue
		}
		// Java drops text that follows a list or an object. The specification makes it an error.
		if err != nil && strings.Contains(err.Error(), "cannot be joined") {
			continue
		}
		var theirs any
		if json.Unmarshal([]byte(answer), &theirs) == nil && err == nil && alike(d, theirs) {
			valid++
			continue
		}
		if err != nil {
			t.Errorf("%q: Java reads %v, and we refuse it: %v", texts[i], marshal(t, theirs), err)
		} else {
			t.Errorf("%q: Java reads %s, and we read %s", texts[i], marshal(t, theirs), asJSON(t, d.Tree()))
		}
		if differences++; differences == 10 {
			return
		}
	}
	if valid < len(texts)/4 {
		t.Errorf("only %d of %d texts were valid", valid, len(texts))
	}
}

func TestPropertiesAgreeWithJava(t *testing.T) {
	// Java makes an empty key of a backslash that is alone on the last line, and we make nothing of it.
	loneBackslash := regexp.MustCompile(`(^|[\r\n])[ \t\f]*\\[\r\n]?$`)
	generate := func(g *generator) string {
		text := g.properties()
		if loneBackslash.MatchString(text) {
			text += "z"
		}
		return text
	}
	compareWithJava(t, format.Properties, generate, func(d *format.Document, theirs any) bool {
		ours := make(map[string]any)
		for _, entry := range d.Entries() {
			ours[entry.Key] = entry.Value
		}
		return reflect.DeepEqual(ours, theirs)
	})
}

func TestHOCONAgreesWithJava(t *testing.T) {
	generate := func(g *generator) string {
		switch g.IntN(3) {
		case 0:
			return g.hocon(3, false)
		case 1:
			text := []rune(g.hocon(2, false))
			at := g.IntN(len(text) + 1)
			return string(text[:at]) + g.pick(strings.Split("{|}|[|]|,|\"|=|.|\n|#|//| |\u00a0|$|\\|*", "|")...) + string(text[at:])
		default:
			sources := g.pick("s = text", "s = 1.50", "s = ${m.x} ${m.x}") + "\nm { x = 1, a { b = 2 } }\nl = [1]\nm.l += ${l}\n" +
				g.repeat(0, 3, "", func() string {
					return g.pick("l += 2\n", "l = [0] ${l}\n", "m = ${m} { x = 3 }\n", "m.x = ${?none}\n", "s = ${?s}/x\n")
				})
			uses := g.hocon(2, true) + "\n"
			return g.pick(sources+uses, uses+sources)
		}
	}
	compareWithJava(t, format.HOCON, generate, func(d *format.Document, theirs any) bool { return sameValue(d.Tree(), theirs) })
}

// sameValue compares a tree with decoded JSON. Text such as 007, which we keep, may be a number there.
func sameValue(ours format.Node, theirs any) bool {
	switch theirs := theirs.(type) {
	case map[string]any:
		same := ours.Kind() == format.Map && countChildren(ours) == len(theirs)
		for name, child := range ours.Children() {
			other, ok := theirs[name]
			same = same && ok && sameValue(child, other)
		}
		return same
	case []any:
		same := ours.Kind() == format.List && countChildren(ours) == len(theirs)
		for _, child := range ours.Children() {
			if same = same && sameValue(child, theirs[0]); same {
				theirs = theirs[1:]
			}
		}
		return same
	case float64:
		_, plain := ours.Plain()
		number, err := strconv.ParseFloat(ours.Value(), 64)
		return plain && err == nil && number == theirs
	case bool:
		return ours.Kind() == format.Bool && ours.Value() == strconv.FormatBool(theirs)
	case string:
		return ours.Kind() == format.String && ours.Value() == theirs
	default:
		return ours.Kind() == format.Null
	}
}
