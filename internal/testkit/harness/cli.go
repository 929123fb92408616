package harness

import (
	"os/exec"
	"strings"
	"testing"
)

// CLI runs client commands as one user, in a home folder of their own.
type CLI struct {
	t testing.TB
	// Dir is the home and working folder.
	Dir string
	Env []string
	// Stdin is the input of the next command.
	Stdin string
}

// Output is what a command did.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// NewCLI returns a user who has not logged in.
func NewCLI(t testing.TB) *CLI { return &CLI{t: t, Dir: t.TempDir()} }

// CLI returns the administrator, with this node in KEELSON_ADDR and a token in KEELSON_TOKEN.
func (n *Node) CLI() *CLI {
	cli := NewCLI(n.t)
	cli.Env = []string{"KEELSON_ADDR=" + n.HTTP, "KEELSON_TOKEN=" + n.Token()}
	return cli
}

// Command returns a command that ends with the test at the latest.
func (c *CLI) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(c.t.Context(), Binary(c.t), args...)
	command.Dir, command.Env = c.Dir, append(append(environment(c.Dir), "TMPDIR="+c.Dir), c.Env...)
	return command
}

// Try runs a command to its end.
func (c *CLI) Try(args ...string) Output {
	c.t.Helper()
	var stdout, stderr strings.Builder
	command := c.Command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	c.Stdin = ""
	if err := command.Run(); command.ProcessState == nil {
		c.t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Run requires success, and returns the standard output.
func (c *CLI) Run(args ...string) string {
	c.t.Helper()
	output := c.Try(args...)
	if output.Status != 0 {
		c.t.Fatalf("keelson %s: status %d\n%s", strings.Join(args, " "), output.Status, output.Stderr)
	}
	return output.Stdout
}

// Fail requires failure, and returns the message.
func (c *CLI) Fail(args ...string) string {
	c.t.Helper()
	output := c.Try(args...)
	if output.Status != 1 {
		c.t.Fatalf("keelson %s: status %d, not 1\n%s%s",
			strings.Join(args, " "), output.Status, output.Stdout, output.Stderr)
	}
	return output.Stderr
}
