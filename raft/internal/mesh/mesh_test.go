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

// start runs a mesh that sends its node's id to whoever it serves.
func start(t *testing.T, secret string, info NodeInfo, contacts map[string]Contact) *Mesh {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	info.Version, info.MaxVersion = max(info.Version, 1), max(info.MaxVersion, 1)
	m, err := New(t.Context(), Config{
		IsRemoved:   func(string) bool { return false },
		OnEncounter: func(Encounter) {},
		Listener:    listener, Secret: []byte(secret), Logger: slog.New(slog.DiscardHandler),
		Contacts: NewAddressBook(contacts, func(map[string]Contact) {}),
		Info:     func() NodeInfo { return info },
		Serve: func(_ Purpose, conn net.Conn) {
			_, _ = io.WriteString(conn, info.ID)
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
	called = NodeInfo{ID: "called", Group: "g", Cluster: "c"}
	caller = NodeInfo{ID: "caller", Group: "g", Cluster: "c"}
)

func TestACallIsTakenOnlyByTheNodeThatItIsMeantFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		secret      string
		from        NodeInfo
		to, refusal string
	}{
		{secret, caller, "called", ""},
		{"another secret", caller, "called", "KEELSON_CLUSTER_SECRET"},
		{secret, caller, "other", "it is node called, not other"},
		{secret, NodeInfo{ID: "caller", Group: "g", Cluster: "other"}, "called", "another cluster"},
		{secret, NodeInfo{ID: "caller", Group: "other", Cluster: "c"}, "called", "server.raft.group"},
		{secret, NodeInfo{ID: "caller", Group: "g"}, "called", "has not formed"},
	} {
		t.Run(c.refusal, func(t *testing.T) {
			server := start(t, secret, called, nil)
			client := start(t, c.secret, c.from, map[string]Contact{c.to: {Address: server.Listener.Addr().String()}})
			conn, err := client.Dial(t.Context(), c.to, ForCalls)
			learned := server.Contacts.Lookup("caller").Address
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
	t.Parallel()
	type release struct{ version, maxVersion int }
	old, upgraded, raised := release{1, 0}, release{1, 2}, release{2, 2}
	for _, c := range []struct {
		from, to release
		talk     bool
	}{
		{old, upgraded, true}, {upgraded, release{1, 1}, true}, {upgraded, raised, true}, {raised, upgraded, true},
		{old, raised, false}, {release{3, 3}, raised, false},
	} {
		said := handshake{Protocol: c.from.version, Info: NodeInfo{MaxVersion: c.from.maxVersion}, Purpose: forProbe}
		own := &NodeInfo{Version: c.to.version, MaxVersion: c.to.maxVersion}
		if refusal := said.refusal(own); (refusal == "") != c.talk || said.isCompatibleWith(own) != c.talk {
			t.Errorf("%+v calls %+v, and is told %q", c.from, c.to, refusal)
		}
	}
}

func TestOnlyACertificateFromTheSecretIsAnswered(t *testing.T) {
	t.Parallel()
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
		_, err = exchange(tls.Client(raw, config), &handshake{Protocol: 1, Info: caller, Purpose: forProbe}, time.Now().Add(time.Minute))
		raw.Close()
		if (err == nil) != (name == "right") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
