package tests

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
)

func awaitReason(t *testing.T, node *harness.Node, parts ...string) {
	t.Helper()
	cli := harness.NewCLI(t)
	harness.Eventually(t, "the reason", func() error {
		said := cli.Try("health", "--addr", node.HTTP).Stderr
		for _, part := range parts {
			if !strings.Contains(said, part) {
				return errors.New(said)
			}
		}
		return nil
	})
}

func TestHealthGivesEachNodesReason(t *testing.T) {
	t.Parallel()
	https := httptest.NewTLSServer(http.NotFoundHandler())
	defer https.Close()
	address := https.Listener.Addr().String()
	node, cli := harness.NewNode(t), harness.NewCLI(t)
	node.Args = []string{"--join", address}
	awaitReason(t, node.Start(), "is it an HTTP address?")
	equal(t, "alive", cli.Run("health", "--live", "--addr", node.HTTP), "http://"+node.HTTP+" ok\n")
	mentions(t, cli.Fail("health", "--addr", strings.Join([]string{harness.FreeAddress(), address, https.URL}, ",")), "no answer", "write https://", "SSL_CERT_FILE")
}
