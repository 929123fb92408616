// Package spring runs Spring Cloud Config Server on loopback, as a workload.System.
// The folder server holds its program.
package spring

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keelson-config/keelson/benchmarks/load/httpconn"
	"github.com/keelson-config/keelson/benchmarks/load/nodes"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

// MainClassFile is in Home once the server is installed.
const MainClassFile = "ConfigServer.class"

// noDNS stops the server from looking up the names of this machine's addresses.
const noDNS = "-Djdk.net.hosts.file=" + os.DevNull

// System is one server on the native backend, which is a folder of files.
type System struct {
	// Home holds the main class, and the folder lib.
	Home string
	// Dir is where the temporary folders go. Empty means the system's place for them.
	Dir string
}

type server struct{ *nodes.Group }

// Name implements workload.System.
func (System) Name() string { return "spring" }

// Traits implements workload.System.
func (System) Traits() workload.Traits { return workload.Traits{WarmUp: 20 * time.Second} }

// Start implements workload.System.
func (s System) Start(ctx context.Context, layout workload.Layout) (workload.Cluster, error) {
	group, err := nodes.New(ctx, s.Dir, 1, os.Kill)
	if err != nil {
		return nil, err
	}
	classes := s.Home + string(os.PathListSeparator) + filepath.Join(s.Home, "lib", "*")
	err = group.Launch(slices.Concat(layout.Launcher,
		[]string{"java", "-XX:-UsePerfData", noDNS, "-Djava.io.tmpdir=" + group.Dir, "-cp", classes, "ConfigServer",
			"--server.address=127.0.0.1", "--server.port=" + nodes.Port(group.Clients[0]),
			"--server.tomcat.max-keep-alive-requests=-1",
			"--spring.profiles.active=native",
			"--spring.cloud.config.server.native.search-locations=file:" + group.Dir + "/",
			"--spring.cloud.config.server.native.add-label-locations=false", "--logging.level.root=warn",
		}), nodes.EnvironmentWithout("SPRING_"))
	if err == nil {
		err = group.Await(func() error {
			return httpconn.New(ctx, group.Clients[0], workload.Patience).Ask(http.MethodGet,
				"/ready/default", "", new(any))
		})
	}
	if err != nil {
		return nil, errors.Join(err, group.Stop())
	}
	return server{group}, nil
}

func (server) Leader() (workload.Leader, error) { return workload.Leader{}, nil }

func (server) Watch(context.Context, int, workload.Document, workload.Delivery) (workload.Watcher, error) {
	return nil, errors.ErrUnsupported
}

func (s server) Connect(node int, timeout time.Duration) workload.Client {
	return &client{Conn: httpconn.New(context.Background(), s.Clients[node], timeout), dir: s.Dir}
}

type client struct {
	*httpconn.Conn
	workload.NoKeys
	dir string
}

// Put stores a document of JSON as properties, which the server parses faster than YAML. It has no route for writing.
func (c *client) Put(doc workload.Document, text []byte) (uint64, error) {
	var values map[string]string
	if err := json.Unmarshal(text, &values); err != nil {
		return 0, err
	}
	var lines []byte
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, key+"="+values[key]+"\n"...)
	}
	return workload.Unversioned, os.WriteFile(filepath.Join(c.dir, doc.Name+".properties"), lines, 0o600)
}

func (c *client) ReadLocal(doc workload.Document) ([]byte, error) {
	return c.Do(http.MethodGet, []byte("/"+doc.Name+"-default.json?resolvePlaceholders=false"), nil)
}

func (c *client) Read(doc workload.Document) ([]byte, error) { return c.ReadLocal(doc) }
