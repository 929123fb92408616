package access

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
)

const maxAllowed = 1000

// Rule says who may read a document, beside those with a role on it.
type Rule struct {
	// Public lets anyone read the current version. A document that is deleted and created again is not public.
	Public bool `json:"public"`
	// Allow, unless empty, lists the only addresses that may read, whatever their role. It stays with the name.
	Allow []string `json:"allow"`
}

type storedRule struct {
	Rule
	allowed Addresses
}

func (s *storedRule) UnmarshalJSON(data []byte) (err error) {
	if err = json.Unmarshal(data, &s.Rule); err == nil {
		s.allowed, err = ParseAddresses(s.Allow)
	}
	return err
}

var noRule = &storedRule{Rule: Rule{Allow: []string{}}}

func ruleOf(v core.View, doc *core.Document) (rule *storedRule, public bool) {
	if v.RecordCount(ruleRecords) == 0 {
		return noRule, false
	}
	record := v.Record(core.RecordID{Kind: ruleRecords, Name: doc.ID.String()})
	if record == nil {
		return noRule, false
	}
	rule = core.DecodeRecord[storedRule](record)
	return rule, rule.Public && doc.Created < record.Version
}

// MayRead reports whether the caller may read the current version of a document, or know that it is absent.
func (a *Authority) MayRead(v core.View, caller *Caller, doc *core.Document) bool {
	rule, public := ruleOf(v, doc)
	return (public || caller.May(Reader, doc.ID)) && rule.admits(caller)
}

func (s *storedRule) admits(caller *Caller) bool {
	return len(s.Allow) == 0 || s.allowed.Contains(caller.Address)
}

// RequireRead is MayRead as an error. It calls the document what the caller did,
// and tells of an address rule only those whom nothing else keeps out.
func (a *Authority) RequireRead(v core.View, caller *Caller, doc *core.Document, called core.DocID) error {
	rule, public := ruleOf(v, doc)
	switch {
	case !public && !caller.May(Reader, doc.ID):
		return caller.Refusal("may not read %s", called)
	case rule.admits(caller):
		return nil
	case !caller.Address.IsValid():
		return core.Errorf(core.ErrAddressRefused, "%s has an address rule, and the forwarding headers do not say clearly where this request comes from", called)
	}
	return core.Errorf(core.ErrAddressRefused, "%s may not be read from the address %s", called, caller.Address)
}

// SightChanged returns the last revision at which the set of documents that the caller may read in a namespace could have grown.
func SightChanged(v core.View, caller *Caller, namespace string) uint64 {
	if fence := v.Record(core.RecordID{Kind: fenceRecords, Name: namespace}); fence != nil {
		return max(fence.Version, caller.regranted)
	}
	return caller.regranted
}

// Rule is for an admin of the document, from any address.
func (a *Authority) Rule(caller *Caller, id core.DocID) (found Rule, err error) {
	if err := cmp.Or(id.Check(), caller.Require(Admin, id)); err != nil {
		return found, err
	}
	a.Store.Read(func(v core.View) {
		rule, public := ruleOf(v, v.Document(id))
		found = Rule{Public: public, Allow: rule.Allow}
	})
	return found, nil
}

// DocumentRule is a rule with the name that it is on.
type DocumentRule struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Rule
}

// Rules lists, by name, those in force on the documents that the caller administers.
func (a *Authority) Rules(caller *Caller) ([]DocumentRule, error) {
	rules := []DocumentRule{}
	a.Store.Read(func(v core.View) {
		for name := range v.Records(ruleRecords) {
			id := scopeID(name)
			doc := v.Document(id)
			rule, public := ruleOf(v, doc)
			if public = public && !doc.Deleted; caller.May(Admin, id) && (public || len(rule.Allow) > 0) {
				rules = append(rules, DocumentRule{id.Namespace, id.DataID, Rule{public, rule.Allow}})
			}
		}
	})
	slices.SortFunc(rules, func(a, b DocumentRule) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.DataID, b.DataID))
	})
	return rules, caller.requireSomeAdmin()
}

// SetRule is for an admin of the document, from any address. Addresses can be set before the document exists.
func (a *Authority) SetRule(ctx context.Context, request Request, id core.DocID, rule Rule) (core.Result, error) {
	if err := cmp.Or(id.Check(), request.Caller.Require(Admin, id)); err != nil {
		return core.Result{}, err
	}
	if len(rule.Allow) > maxAllowed {
		return core.Result{}, core.Errorf(core.ErrInvalid, "a rule lists at most %d addresses, ranges and blocks", maxAllowed)
	}
	if _, err := ParseAddresses(rule.Allow); err != nil {
		return core.Result{}, err
	}
	rule.Allow = append([]string{}, rule.Allow...)
	event := Event{Action: "rule.set", Target: id.String(), Detail: fmt.Sprintf("public: %t, allow: %v", rule.Public, rule.Allow)}
	return a.Change(ctx, request, []string{"rule", event.Target, event.Detail}, func(v core.View, caller *Caller) (Event, []core.RecordOp, error) {
		doc := v.Document(id)
		err := caller.Require(Admin, id)
		if err == nil && rule.Public {
			err = doc.MustExist()
		}
		records := []core.RecordOp{core.PutRecord(ruleRecords, id.String(), rule)}
		if !rule.Public && len(rule.Allow) == 0 {
			records[0] = core.RemoveRecord(ruleRecords, id.String())
		}
		if before, _ := ruleOf(v, doc); !slices.Equal(before.Allow, rule.Allow) {
			records = append(records, core.PutRecord(fenceRecords, id.Namespace, nil))
		}
		return event, records, err
	})
}
