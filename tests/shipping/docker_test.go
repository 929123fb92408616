package shipping

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

// image is what the Dockerfile says a container is given.
type image struct {
	build, user                              string
	command, variables, volumes, healthCheck []string
}

func readDockerfile(t *testing.T) (i image) {
	parsed := must(parser.Parse(strings.NewReader(read(t, "deploy/docker/Dockerfile"))))(t)
	for _, warning := range parsed.Warnings {
		t.Error(warning.Short)
	}
	stages, _, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) { t.Error(rule, message) }}))
	if err != nil {
		t.Fatal(err)
	}
	building := stages[0].Commands
	i.build = building[len(building)-1].(*instructions.RunCommand).CmdLine[0]
	for _, command := range stages[len(stages)-1].Commands {
		switch command := command.(type) {
		case *instructions.UserCommand:
			i.user = command.User
		case *instructions.EnvCommand:
			for _, variable := range command.Env {
				i.variables = append(i.variables, variable.String())
			}
		case *instructions.VolumeCommand:
			i.volumes = command.Volumes
		case *instructions.HealthCheckCommand:
			i.healthCheck = command.Health.Test
		case *instructions.EntrypointCommand:
			i.command = append(i.command, command.CmdLine...)
		case *instructions.CmdCommand:
			i.command = append(i.command, command.CmdLine...)
		}
	}
	return i
}

func TestTheImage(t *testing.T) {
	needRocksDB(t)
	image, out := readDockerfile(t), t.TempDir()
	if image.user != "10001:10001" || !slices.Contains(image.variables, "KEELSON_DATA_DIR="+image.volumes[0]) || image.healthCheck[1] != "keelson" {
		t.Fatalf("the image is %+v", image)
	}
	must(output(shell(clone(t), strings.ReplaceAll(image.build, "/out", out))))(t)
	m := newMachines(t, filepath.Join(out, "usr/local/bin"), "keelson")
	if _, err := output(m.keelson(0, image.healthCheck[2:]...)); err == nil {
		t.Fatal("the health check passes without a node")
	}
	m.start(0, image.command, append(image.variables, "KEELSON_ENGINE=rocksdb", "KEELSON_ADMIN_PASSWORD="+harness.Password))
	m.requireService("rocksdb")
	must(output(m.keelson(0, image.healthCheck[2:]...)))(t)
	m.nodes[0].Stop()
}

func loadCompose(t *testing.T, variables ...string) (*types.Project, error) {
	options := must(cli.NewProjectOptions([]string{filepath.Join(checkout, "deploy/docker/compose.yaml")}, cli.WithEnv(variables)))(t)
	return options.LoadProject(t.Context())
}

func TestCompose(t *testing.T) {
	needRocksDB(t)
	if _, err := loadCompose(t); err == nil || !strings.Contains(err.Error(), ".env") {
		t.Fatalf("without its secrets: %v", err)
	}
	source := clone(t)
	must(output(shell(source, "docker() { :; }\n"+commands(t, "docs/deploy.md", "compose"))))(t)
	secrets := must(dotenv.Read(filepath.Join(source, "deploy/docker/.env")))(t)
	if secrets["KEELSON_ADMIN_PASSWORD"] == "" || must(output(shell(source, "git status --porcelain")))(t) != "" {
		t.Fatal("the manual's command makes no password, or Git would take it")
	}
	project := must(loadCompose(t, "KEELSON_CLUSTER_SECRET="+secrets["KEELSON_CLUSTER_SECRET"], "KEELSON_ADMIN_PASSWORD="+harness.Password))(t)

	image, names := readDockerfile(t), slices.Sorted(maps.Keys(project.Services))
	m := newMachines(t, installed(t), names...)
	volumes := map[string]bool{}
	for machine, name := range names {
		service, variables := project.Services[name], slices.Clone(image.variables)
		must(os.Stat(filepath.Join(service.Build.Context, service.Build.Dockerfile)))(t)
		if volume := service.Volumes[0]; volume.Target == image.volumes[0] {
			volumes[volume.Source] = true
		}
		for name, value := range service.Environment {
			variables = append(variables, name+"="+*value)
		}
		m.start(machine, image.command, variables)
	}
	if len(volumes) != 3 {
		t.Errorf("the three nodes have the volumes %v", volumes)
	}
	m.requireService("rocksdb")
}
