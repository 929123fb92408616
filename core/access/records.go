package access

import (
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/jsonrecord"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// This file holds everything that the package stores. The stored* types are a format: they are in logs, snapshots
// and backups, and nodes of two releases read each other's. Only they have JSON tags, and they embed no other type
// of this package, so that no change to the Go API or the HTTP API can alter them. records_test.go pins their bytes.

// The kinds of record.
const (
	userRecords  = "user"  // a storedUser, by name
	tokenRecords = "token" // a list of storedToken, by the hash of their secret
	ruleRecords  = "rule"  // a storedRule, by NAMESPACE/DATAID
	auditRecords = "audit" // a storedEvent, by a random name
	// addressChangeRecords are named by namespace and hold no data.
	// The version of one is the revision at which an address rule in that namespace last changed.
	addressChangeRecords = "fence"
)

var (
	// clusterRecord holds a storedCluster.
	clusterRecord = core.RecordID{Kind: "cluster", Name: "identity"}
	// serialRecord holds no data. Every change to access rewrites it, on condition that its
	// version is still the one that the change was planned on. That puts all changes in one order.
	serialRecord = core.RecordID{Kind: "access", Name: "serial"}
)

type storedCluster struct {
	ID         string `json:"id"`
	SigningKey []byte `json:"signingKey"`
}

type storedGrant struct {
	Role   string   `json:"role"`
	Scopes []string `json:"scopes"`
}

type storedUser struct {
	PasswordHash  string        `json:"passwordHash"`
	Stamp         string        `json:"stamp"`
	Grants        []storedGrant `json:"grants"`
	Created       time.Time     `json:"created"`
	GrantsChanged bool          `json:"regranted,omitempty"`
}

type storedToken struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	Scopes    []string  `json:"scopes"`
	Expires   time.Time `json:"expires,omitzero"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"createdBy"`
}

type storedRule struct {
	Public bool     `json:"public"`
	Allow  []string `json:"allow"`
}

// storedEvent has no revision, because that is the version of its record.
type storedEvent struct {
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action"`
	Target  string    `json:"target"`
	Detail  string    `json:"detail,omitempty"`
}

// The readers below go through storefmt.Decoded, which keeps the result with the record. A request therefore
// neither parses nor converts anything, and must not modify what it gets.

// unmarshal panics on bad JSON: this package wrote the value, and the store's checksum covers it.
func unmarshal[T any](value []byte) (stored T) {
	if err := json.Unmarshal(value, &stored); err != nil {
		panic(err)
	}
	return stored
}

// readCluster returns nil until the cluster is founded.
func readCluster(v core.State) *storedCluster {
	return jsonrecord.Decode[storedCluster](v.Record(clusterRecord))
}

func clusterOp(id string, signingKey []byte) core.RecordOp {
	return jsonrecord.Put(clusterRecord.Kind, clusterRecord.Name, storedCluster{ID: id, SigningKey: signingKey})
}

// readAccount returns nil if there is no such user.
func readAccount(v core.State, name string) *account {
	return decodeAccount(v.Record(core.RecordID{Kind: userRecords, Name: name}))
}

func decodeAccount(record *core.Record) *account {
	return storefmt.Decoded(record, func(value []byte) *account {
		stored := unmarshal[storedUser](value)
		user := &account{
			passwordHash: stored.PasswordHash, stamp: stored.Stamp,
			created: stored.Created, grantsChanged: stored.GrantsChanged,
		}
		for _, grant := range stored.Grants {
			user.grants = append(user.grants, Grant{Role: Role(grant.Role), Scopes: grant.Scopes})
		}
		return user
	})
}

func accountOp(name string, user account) core.RecordOp {
	stored := storedUser{
		PasswordHash: user.passwordHash, Stamp: user.stamp,
		Created: user.created, GrantsChanged: user.grantsChanged,
	}
	for _, grant := range user.grants {
		stored.Grants = append(stored.Grants, storedGrant{Role: string(grant.Role), Scopes: grant.Scopes})
	}
	return jsonrecord.Put(userRecords, name, stored)
}

// readTokens returns the tokens that have one secret. There can be several, because an
// existing secret can be adopted for one document after another, as is usual with duic.
func readTokens(v core.State, secretHash string) []Token {
	record := v.Record(core.RecordID{Kind: tokenRecords, Name: secretHash})
	if record == nil {
		return nil
	}
	return *storefmt.Decoded(record, func(value []byte) *[]Token {
		var tokens []Token
		for _, stored := range unmarshal[[]storedToken](value) {
			tokens = append(tokens, Token{
				ID: stored.ID, Name: stored.Name, Grant: Grant{Role: Role(stored.Role), Scopes: stored.Scopes},
				Expires: stored.Expires, Created: stored.Created, CreatedBy: stored.CreatedBy,
			})
		}
		return &tokens
	})
}

// tokensOp replaces the tokens that have one secret. With none left, it removes the record.
func tokensOp(secretHash string, tokens []Token) core.RecordOp {
	if len(tokens) == 0 {
		return jsonrecord.Remove(tokenRecords, secretHash)
	}
	stored := make([]storedToken, len(tokens))
	for i, token := range tokens {
		stored[i] = storedToken{
			ID: token.ID, Name: token.Name, Role: string(token.Role), Scopes: token.Scopes,
			Expires: token.Expires, Created: token.Created, CreatedBy: token.CreatedBy,
		}
	}
	return jsonrecord.Put(tokenRecords, secretHash, stored)
}

func decodeRule(record *core.Record) *parsedRule {
	return storefmt.Decoded(record, func(value []byte) *parsedRule {
		stored := unmarshal[storedRule](value)
		allowed, err := ParseAddresses(stored.Allow)
		if err != nil {
			panic(err) // SetRule parsed them before it stored them
		}
		return &parsedRule{Rule: Rule(stored), allowed: allowed}
	})
}

// ruleOp replaces a document's rule. For a rule that says nothing, it removes the record.
func ruleOp(id core.DocID, rule Rule) core.RecordOp {
	if !rule.Public && len(rule.Allow) == 0 {
		return jsonrecord.Remove(ruleRecords, id.String())
	}
	// The copy makes an empty list [] rather than null.
	stored := storedRule{Public: rule.Public, Allow: append([]string{}, rule.Allow...)}
	return jsonrecord.Put(ruleRecords, id.String(), stored)
}

func addressChangeOp(namespace string) core.RecordOp {
	return jsonrecord.Put(addressChangeRecords, namespace, nil)
}

func decodeEvent(record *core.Record) Event {
	stored := jsonrecord.Decode[storedEvent](record)
	return Event{
		Revision: record.Version, Time: stored.Time, Actor: stored.Actor, Address: stored.Address,
		Action: stored.Action, Target: stored.Target, Detail: stored.Detail,
	}
}

func eventOp(event Event) core.RecordOp {
	return jsonrecord.Put(auditRecords, rand.Text(), storedEvent{
		Time: event.Time, Actor: event.Actor, Address: event.Address,
		Action: event.Action, Target: event.Target, Detail: event.Detail,
	})
}
