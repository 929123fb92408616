package tests

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"testing"

	"github.com/keelson-config/keelson/internal/testkit/harness"
	"github.com/keelson-config/keelson/sdk"
)

func TestARevokedTokenDoesNotWriteThroughAPausedFollower(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, 3, "").Start()
	for range 3 {
		leader, followers := cluster.Roles()
		admin, paused := leader.Client(), followers[0].AwaitHealthy()
		token := must(admin.CreateToken(t.Context(), sdk.Token{Name: "ci", Grant: sdk.Grant{Role: "editor", Scopes: []string{"shop"}}}))(t)
		paused.Signal(syscall.SIGSTOP)
		must(admin.RevokeToken(t.Context(), token.ID))(t)

		// The kernel takes the request, and the node finds it when it wakes, beside the news of the revocation.
		conn := must(net.Dial("tcp", paused.HTTP))(t)
		const request = "PUT /v1/docs/shop/prod HTTP/1.1\r\nHost: keelson\r\nAuthorization: Bearer %s\r\nContent-Length: 4\r\n\r\na: 1"
		must(fmt.Fprintf(conn, request, token.Secret))(t)
		paused.Signal(syscall.SIGCONT)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		conn.Close()

		// A node that has just woken may also say that it has no leader.
		if response.StatusCode != http.StatusUnauthorized && response.StatusCode < http.StatusServiceUnavailable {
			t.Fatalf("the write was answered with %s", response.Status)
		}
		if _, err := admin.Get(t.Context(), "shop/prod"); !errors.Is(err, sdk.ErrNotFound) {
			t.Fatalf("reading what the revoked token sent: %v", err)
		}
	}
}
