package spring

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

var (
	repositories = flag.Int("repositories", 50, "how many repositories to generate")
	seed         = flag.Uint64("seed", 1, "the first repository's seed; each next one has the next")
)

func TestMain(m *testing.M) { harness.Main(m) }

// servers are a Config Server and a node with the same files, and a client for both.
type servers struct {
	probe
	dir, real, keelson, token string
	admin                     *sdk.Client
	counts                    map[string]int
}

func startServers(t *testing.T) *servers {
	s := &servers{dir: t.TempDir(), counts: map[string]int{}}
	s.probe, s.real = startProbe(t), startConfigServer(t, s.dir)
	node := harness.NewNode(t).Start().AwaitHealthy()
	s.keelson, s.admin = "http://"+node.HTTP+"/spring", node.Client()
	token, err := s.admin.CreateToken(t.Context(), sdk.Token{Name: "spring", Grant: sdk.Grant{Role: "reader", Scopes: []string{"*"}}})
	if err != nil {
		t.Fatal(err)
	}
	s.token = token.Secret
	return s
}

// publish gives both servers, until the test ends, the files that Keelson takes. It returns those.
func (s *servers) publish(t *testing.T, files []file) (published []file) {
	t.Helper()
	for _, f := range files {
		_, err := s.admin.Put(t.Context(), f.document(), f.text)
		if errors.Is(err, sdk.ErrBadContent) && f.refusable {
			s.counts["files refused at publishing"]++
			continue
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(s.dir, f.name()), []byte(f.text), 0o600)
		}
		if err != nil {
			t.Errorf("%v\n%s", err, f.text)
			continue
		}
		s.counts["files"]++
		published = append(published, f)
	}
	return published
}

func (s *servers) withdraw(t *testing.T, files []file) {
	for _, f := range files {
		_, err := s.admin.Delete(t.Context(), f.document())
		if err = errors.Join(err, os.Remove(filepath.Join(s.dir, f.name()))); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("%s:\n%s", f.name(), f.text)
		}
	}
}

func TestAgainstAConfigServer(t *testing.T) {
	s := startServers(t)
	t.Run("cases", s.testCases)
	for i := range uint64(*repositories) {
		t.Run(fmt.Sprint("seed=", *seed+i), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(*seed+i, 0))}
			application := pick(g, "shop", "order-service")
			files := s.publish(t, g.repository(application))
			defer s.withdraw(t, files)
			dated := slices.ContainsFunc(files, func(f file) bool { return f.dated })
			for _, active := range []string{"prod", pick(g, "", "dev", "pre-prod"), pick(g, "prod,eu", "eu,prod", "dev,db", "pre-prod,eu")} {
				s.compareClients(t, application, active, dated)
			}
			// The real server cannot be asked for a merged file of a profile with a hyphen.
			for _, active := range []string{"prod", "default", pick(g, "dev", "prod,eu", "db,dev")} {
				for _, name := range []string{".json", ".yml", ".properties", ".json?resolvePlaceholders=false"} {
					s.compareFiles(t, "/"+application+"-"+active+name)
				}
			}
		})
	}
	for _, what := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("%d %s", s.counts[what], what)
	}
	if s.counts["starts that agree"] < 2**repositories || s.counts["merged files that agree"] < 8**repositories {
		t.Error("the real server fails on too many of the repositories for them to show much")
	}
}

func (s *servers) compareClients(t *testing.T, application, active string, dated bool) {
	t.Helper()
	want, got := s.boot(t, s.real, "none", application, active), s.boot(t, s.keelson, s.token, application, active)
	switch failure := "(failure)"; {
	case want[failure] != "" && got[failure] != "":
		s.counts["starts that fail with both"]++
	case want[failure] != "" && dated:
		s.counts["starts that fail only with the real server"]++
	case cmp.Equal(want, got):
		s.counts["starts that agree"]++
	default:
		t.Errorf("%s with the profiles %q (-real +Keelson):\n%s", application, active, cmp.Diff(want, got))
	}
}

func (s *servers) compareFiles(t *testing.T, path string) {
	t.Helper()
	realStatus, want, realErr := get(s.real+path, "none")
	status, got, err := get(s.keelson+path, s.token)
	if err = errors.Join(err, realErr); err != nil || status != http.StatusOK {
		t.Fatalf("%s: %v %d %s", path, err, status, got)
	}
	// It fails on dated files, and on a placeholder that leads to one without a value, which Keelson leaves as it is.
	if realStatus != http.StatusOK {
		s.counts["merged files that only Keelson serves"]++
		return
	}
	name, _, _ := strings.Cut(path, "?")
	if strings.HasSuffix(name, ".properties") {
		want = strings.ReplaceAll(want, `\`, `\\`) // the real server escapes nothing
	}
	if diff := cmp.Diff(valuesOf(t, name, want), valuesOf(t, name, got)); diff != "" {
		t.Errorf("%s (-real +Keelson):\n%s", path, diff)
		return
	}
	s.counts["merged files that agree"]++
}

// valuesOf has the type and the text of each flat key, those of conditions too.
func valuesOf(t *testing.T, name, text string) map[string]string {
	t.Helper()
	parsed, err := format.Parse(format.ForName(name), strings.ReplaceAll(text, "spring", "sprung"))
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, text)
	}
	values := map[string]string{}
	for key, value := range parsed.Tree().Leaves() {
		values[key] = fmt.Sprint(value.Kind(), " ", value.Value())
	}
	return values
}

// testCases states the right values outright, so that they do not rest on the comparison alone.
func (s *servers) testCases(t *testing.T) {
	const onProfile = "spring.config.activate.on-profile"
	for _, c := range []struct {
		suffix, text, active, key, want string
		more                            []string
	}{
		{".yml", "v: base\n---\n" + onProfile + ": prod\nv: prod\n", "prod", "v", "prod", nil},
		{".yml", "v: base\n---\n" + onProfile + ": '!prod'\nv: other\n", "prod", "v", "base", nil},
		{".properties", "v=base\n#---\n" + onProfile + "=prod\nw=1\n", "dev", "v", "base", nil},
		{".properties", "v=base\n#---\n" + onProfile + "=prod\nw=1\n", "dev", "w", "", nil},
		{".yml", "spring.profiles.group.prod: db\n---\n" + onProfile + ": db\nv: db\n", "prod", "v", "db", nil},
		{".yml", "t:\n  v: 1\n---\nt:\n#  v: 2\n", "prod", "t.v", "1", nil},
		{".yml", "spring.profiles: dev\nv: dev\n---\nspring.profiles: prod\nv: prod\n", "dev", "v", "dev", nil},
		{".yml", "spring:\n  profiles:\n#    active: dev\nv: base\n", "dev", "v", "base", nil},
		{".yml", "v: base\n---\nspring.config.activate.on-cloud-platform: kubernetes\nv: pod\n", "dev", "v", "pod", []string{"--spring.main.cloud-platform=kubernetes"}},
	} {
		files := s.publish(t, []file{{application: "shop", profile: "default", suffix: c.suffix, text: c.text}})
		if got := s.boot(t, s.keelson, s.token, "shop", c.active, c.more...); got[c.key] != c.want || got["(profiles)"] == "" {
			t.Errorf("with the profile %s, %s should be %q: %v", c.active, c.key, c.want, got)
		}
		s.withdraw(t, files)
	}
}
