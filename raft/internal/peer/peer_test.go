package peer

import (
	"context"
	"net"
	"net/rpc"
	"testing"
	"time"

	"github.com/keelson-config/keelson/raft/internal/mesh"
)

type echoService struct{}

func (echoService) Term(asked uint64, term *uint64) error {
	*term = asked
	return nil
}

func TestCallsShareAConnectionUntilItBreaks(t *testing.T) {
	t.Parallel()
	server := rpc.NewServer()
	if err := server.RegisterName(ServiceName, echoService{}); err != nil {
		t.Fatal(err)
	}
	var accepted []net.Conn
	down := false
	pool := NewPool(t.Context(), func(_ context.Context, id string, _ mesh.Purpose) (net.Conn, error) {
		if down {
			return nil, &mesh.UnreachableError{ID: id}
		}
		near, far := net.Pipe()
		accepted = append(accepted, far)
		go server.ServeConn(far)
		return near, nil
	}, time.Minute)
	for want := range uint64(3) {
		if got, err := Call[uint64](t.Context(), pool, "a", "Term", want); got != want || err != nil {
			t.Fatalf("got %d, %v; want %d", got, err, want)
		}
	}
	if len(accepted) != 1 {
		t.Fatalf("three calls took %d connections", len(accepted))
	}
	accepted[0].Close()
	if pool.IsGone("a", time.Minute) || len(accepted) != 2 {
		t.Fatal("a node that can be dialled again is taken for gone")
	}
	down = true
	accepted[1].Close()
	if !pool.IsGone("a", time.Minute) || pool.Answers("a") {
		t.Fatal("a node that is down is not taken for gone")
	}
}
