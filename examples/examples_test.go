// Package examples_test holds the example plugins to the conformance suite.
package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/plugins/plugintest"
)

func TestPebble(t *testing.T) { enginetest.Run(t, plugintest.Build(t, "pebble")) }

func TestSQLite(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import cryptography, google.protobuf, grpc, grpc_tools, sqlite3").Run() != nil {
		t.Skip("the SQLite example needs python3-grpcio, python3-grpc-tools, python3-protobuf and python3-cryptography")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("sqlite")); err != nil {
		t.Fatal(err)
	}
	generate := exec.Command(python, "-m", "grpc_tools.protoc", "-I", "../plugins/enginepb",
		"--python_out", dir, "--grpc_python_out", dir, "engine.proto")
	if output, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	enginetest.Run(t, plugintest.Program(t, filepath.Join(dir, "keelson-engine-sqlite")))
}
