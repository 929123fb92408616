package keelsontest_test

import (
	"errors"
	"os"
	"testing"

	"github.com/keelson-config/keelson/cmd/keelsontest"
	"github.com/keelson-config/keelson/sdk"
)

func TestOutageKeepsTheData(t *testing.T) {
	t.Setenv("KEELSON_ENGINE", "a developer's own setting")
	server := keelsontest.New(t, map[string]string{"shop/prod": "n: 1"})
	config := server.Config()
	config.RetryFor = 1
	client, err := sdk.New(config)
	if err = errors.Join(err, server.Stop()); err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Get(t.Context(), "shop/prod"); !errors.Is(err, sdk.ErrUnavailable) {
		t.Fatalf("during the outage: %v", err)
	}
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	if value, err := client.GetKey(t.Context(), "shop/prod", "n"); value != "1" {
		t.Fatalf("after the outage: %q, %v", value, err)
	}
}

func TestFailedStartLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	if _, err := keelsontest.Start(map[string]string{"shop/prod.json": "{"}); !errors.Is(err, sdk.ErrBadContent) {
		t.Fatalf("a bad document: %v", err)
	}
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Fatalf("left behind: %v, %v", left, err)
	}
}

func TestEventuallyWaitsForASubscriber(t *testing.T) {
	t.Parallel()
	server := keelsontest.New(t, map[string]string{"shop/prod": "pool: 5"})
	config, err := server.Subscribe(t.Context(), "shop/prod")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := server.Set(t.Context(), "shop/prod", "pool", "6"); err != nil {
		t.Fatal(err)
	}
	keelsontest.Eventually(t, func() bool { return config.Int("pool", 0) != 5 })
	if pool := config.Int("pool", 0); pool != 6 {
		t.Fatalf("the pool is %d", pool)
	}
}
