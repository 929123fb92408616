package mesh

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"
)

const secret = "the secret that the nodes share"

// start runs a mesh that sends its card's id to whoever it serves.
func start(t *testing.T, secret string, card Card, contacts map[string]Contact) *Mesh {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	card.Version, card.Speaks = max(card.Version, 1), max(card.Speaks, 1)
	m, err := New(t.Context(), Config{
		Removed:  func(string) bool { return false },
		Met:      func(Encounter) {},
		Listener: listener, Secret: []byte(secret), Logger: slog.New(slog.DiscardHandler),
		Book: NewBook(contacts, func(map[string]Contact) {}),
		Card: func() Card { return card },
		Serve: func(_ Purpose, conn net.Conn) {
			_, _ = io.WriteString(conn, card.ID)
			conn.Close()
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	go m.Run()
	return m
}

var (
	called = Card{ID: "called", Group: "g", Cluster: "c"}
	caller = Card{ID: "caller", Group: "g", Cluster: "c"}
)

func TestACallIsTakenOnlyByTheNodeThatItIsMeantFor(t *testing.T) {
	for _, c := range []struct {
		secret      string
		from        Card
		to, refusal string
	}{
		{secret, caller, "called", ""},
		{"another secret", caller, "called", "KEELSON_CLUSTER_SECRET"},
		{secret, caller, "other", "it is node called, not other"},
		{secret, Card{ID: "caller", Group: "g", Cluster: "other"}, "called", "another cluster"},
		{secret, Card{ID: "caller", Group: "other", Cluster: "c"}, "called", "server.raft.group"},
		{secret, Card{ID: "caller", Group: "g"}, "called", "has not formed"},
	} {
		t.Run(c.refusal, func(t *testing.T) {
			server := start(t, secret, called, nil)
			client := start(t, c.secret, c.from, map[string]Contact{c.to: {Address: server.Listener.Addr().String()}})
			conn, err := client.Dial(t.Context(), c.to, ForCalls)
			learned := server.Book.Lookup("caller").Address
			if c.refusal != "" {
				if _, unsent := errors.AsType[*UnreachableError](err); !unsent || !strings.Contains(err.Error(), c.refusal) || learned != "" {
					t.Fatalf("the call gave %v, and the called node learned the address %q", err, learned)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if said, _ := io.ReadAll(conn); string(said) != "called" || learned != client.Listener.Addr().String() {
				t.Fatalf("the called node said %q, and learned the address %q", said, learned)
			}
		})
	}
}

func TestNodesTalkIfEachSpeaksTheOthersClusterVersion(t *testing.T) {
	type release struct{ version, speaks int }
	old, upgraded, raised := release{1, 0}, release{1, 2}, release{2, 2}
	for _, c := range []struct {
		from, to release
		talk     bool
	}{
		{old, upgraded, true}, {upgraded, release{1, 1}, true}, {upgraded, raised, true}, {raised, upgraded, true},
		{old, raised, false}, {release{3, 3}, raised, false},
	} {
		said := greeting{Protocol: c.from.version, Card: Card{Speaks: c.from.speaks}, Purpose: forProbe}
		own := &Card{Version: c.to.version, Speaks: c.to.speaks}
		if refusal := said.refusal(own); (refusal == "") != c.talk || said.understands(own) != c.talk {
			t.Errorf("%+v calls %+v, and is told %q", c.from, c.to, refusal)
		}
	}
}

func TestOnlyACertificateFromTheSecretIsAnswered(t *testing.T) {
	server := start(t, secret, called, nil)
	foreign := start(t, "another secret", caller, nil).tls.Certificates
	for name, change := range map[string]func(*tls.Config){
		"right":          func(*tls.Config) {},
		"no certificate": func(c *tls.Config) { c.Certificates = nil },
		"another secret": func(c *tls.Config) { c.Certificates = foreign },
		"TLS 1.2":        func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS12, tls.VersionTLS12 },
	} {
		config := server.tls.Clone()
		change(config)
		raw, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		_, err = exchange(tls.Client(raw, config), &greeting{Protocol: 1, Card: caller, Purpose: forProbe}, time.Now().Add(time.Minute))
		raw.Close()
		if (err == nil) != (name == "right") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
