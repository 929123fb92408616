// Package centertest starts a center over an in-memory store and a fake cluster,
// for the tests of the center and the packages under it. Start with [Start].
package centertest

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/release"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/internal/presence"
)

const password = "a password for tests"

// Address is where every caller and client of a Node comes from.
var Address = netip.MustParseAddr("192.0.2.1")

// Cluster is a healthy cluster whose other members exist only as the answers that a test sets.
type Cluster struct {
	// The methods that no test needs are left to this nil interface.
	clusterinfo.Cluster
	// Nodes are the members that Status lists. This node's id is "self".
	Nodes []clusterinfo.NodeStatus
	// PeerAnswers are what Ask returns, and Answer is how this node answers the others.
	PeerAnswers map[string][]byte
	Answer      func(question []byte) []byte
	// Changes records each change of membership, such as "remove a".
	Changes []string
}

func (*Cluster) NodeID() string                     { return "self" }
func (*Cluster) ClusterID() string                  { return "test-cluster" }
func (*Cluster) Health() error                      { return nil }
func (*Cluster) WaitReplicated(context.Context)     {}
func (*Cluster) ReportWatchers(*atomic.Int64)       {}
func (c *Cluster) AnswerWith(a func([]byte) []byte) { c.Answer = a }

func (c *Cluster) Ask(context.Context, []byte) map[string][]byte {
	answers := map[string][]byte{}
	maps.Copy(answers, c.PeerAnswers)
	return answers
}

func (c *Cluster) Status(context.Context) clusterinfo.Status {
	return clusterinfo.Status{Self: "self", Nodes: slices.Clone(c.Nodes)}
}

func (c *Cluster) Remove(_ context.Context, id string) error {
	c.Changes = append(c.Changes, "remove "+id)
	return nil
}

func (c *Cluster) Promote(_ context.Context, id string) error {
	c.Changes = append(c.Changes, "promote "+id)
	return nil
}

// Node is an initialized center. Its helpers panic on a failure.
type Node struct {
	*center.Center
	Store   core.ConfigStoreManager
	Cluster *Cluster
	// Admin is an admin of everything, named "admin".
	Admin *access.Caller
	t     *testing.T
}

// Start returns a Node that is closed when the test ends.
func Start(t *testing.T, adjust ...func(*center.Options)) *Node {
	t.Helper()
	logger := slog.New(slog.DiscardHandler)
	store := Must(center.OpenStore(t.Context(), ristretto.Provider, core.Options{Dir: t.TempDir(), Logger: logger}))
	t.Cleanup(func() { Is(t, store.Close(), nil) })
	n := &Node{Store: store, Cluster: &Cluster{}, t: t}
	options := center.Options{Store: store, Cluster: n.Cluster, PasswordCost: bcrypt.MinCost, Logger: logger}
	for _, change := range adjust {
		change(&options)
	}
	n.Center = Must(center.New(options))
	genesis := center.Genesis{Admin: "admin", Password: func() (string, error) { return password, nil }}
	Is(t, n.Initialize(t.Context(), genesis), nil)
	n.Admin = n.login("admin")
	return n
}

func (n *Node) login(name string) *access.Caller {
	token, _, err := n.Login(n.t.Context(), name, password, Address, 0)
	return n.Caller("Bearer " + Must(token, err))
}

// Caller authenticates an Authorization header. An empty one gives an anonymous caller.
func (n *Node) Caller(authorization string) *access.Caller {
	return Must(n.Authenticate(n.t.Context(), access.Credentials{Authorization: authorization, Address: Address}))
}

// User creates a user, and logs them in.
func (n *Node) User(name string, role access.Role, scopes ...string) *access.Caller {
	grants := []access.Grant{{Role: role, Scopes: scopes}}
	change := access.UserChange{Name: name, Create: true, Password: password, Grants: grants}
	Must(n.Access().PutUser(n.t.Context(), By(n.Admin), change))
	return n.login(name)
}

// Put publishes a text as the admin, and returns its version.
func (n *Node) Put(name, text string) uint64 {
	return Must(n.Publish(n.t.Context(), n.Admin, Putting(name, text))).Revision
}

// StartRollout makes a text the candidate for clients with the label canary=yes, and returns the rollout's id.
func (n *Node) StartRollout(name, text string, threshold int) uint64 {
	change := Putting(name, text)
	change.Rollout = &release.Plan{Audience: release.Audience{Labels: []string{"canary=yes"}}, Threshold: threshold}
	return Must(n.Publish(n.t.Context(), n.Admin, change)).Revision
}

// Text returns what a client, which may be nil, is served for a document.
func (n *Node) Text(client *presence.Client, name string) string {
	return Must(n.CurrentFor(n.Admin, client, ID(name))).Text
}

// Putting is the change that publishes one text.
func Putting(name, text string) center.Change {
	return center.Change{Ops: []core.Op{{Kind: core.PutText, ID: ID(name), Text: text}}}
}

// Client returns an application with these comma-separated labels.
func Client(name, labels string) *presence.Client {
	return &presence.Client{Name: name, Labels: labels, Address: Address, Protocol: "native"}
}

// By is a request without an idempotency key.
func By(caller *access.Caller) access.Request { return access.Request{Caller: caller} }

// ID parses NAMESPACE/DATAID or NAMESPACE/*.
func ID(name string) core.DocID { return Must(core.ParseSelector(name)) }

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err drops a call's first result.
func Err[T any](_ T, err error) error { return err }

// Is fails the test unless err is want, which may be nil, and its message has each of the mentions.
func Is(t *testing.T, err, want error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
	for _, mention := range mentions {
		if !strings.Contains(err.Error(), mention) {
			t.Fatalf("%q is missing from the error %q", mention, err)
		}
	}
}

// Equal fails the test unless got equals want.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}
