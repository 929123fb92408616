package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/keelson-config/keelson/core"
)

const maxAllowed = 1000

// Rule opens one document to readers without a role, or closes it to some addresses.
type Rule struct {
	// Public lets anyone read the current version. A document that is deleted and created again is not public.
	Public bool
	// Allow, unless empty, lists the only addresses that may read, whatever their role.
	// It also applies to a document that is created under that name later.
	Allow []string
}

// parsedRule is a Rule whose addresses are ready to be looked up.
type parsedRule struct {
	Rule
	allowed Addresses
}

var noRule = &parsedRule{Rule: Rule{Allow: []string{}}}

// ruleOf returns the rule on a document's name, and whether this document is
// public. It is not if it was created after the rule, which was meant for another.
func ruleOf(v core.State, doc *core.Document) (rule *parsedRule, public bool) {
	if v.RecordCount(ruleRecords) == 0 {
		return noRule, false
	}
	record := v.Record(core.RecordID{Kind: ruleRecords, Name: doc.ID.String()})
	if record == nil {
		return noRule, false
	}
	rule = decodeRule(record)
	return rule, rule.Public && doc.Created < record.Version
}

// MayRead reports whether the caller may read the current version of a document, or know that it is absent.
func (a *Authority) MayRead(v core.State, caller *Caller, doc *core.Document) bool {
	rule, public := ruleOf(v, doc)
	return (public || caller.May(Reader, doc.ID)) && rule.admits(caller)
}

func (r *parsedRule) admits(caller *Caller) bool {
	return len(r.Allow) == 0 || r.allowed.Contains(caller.Address)
}

// RequireRead returns an error unless MayRead is true. The error names the document as called, the name that the
// caller asked for. It mentions an address rule only to a caller who could otherwise read the document.
func (a *Authority) RequireRead(v core.State, caller *Caller, doc *core.Document, called core.DocID) error {
	rule, public := ruleOf(v, doc)
	switch {
	case !public && !caller.May(Reader, doc.ID):
		return caller.Refusal("may not read %s", called)
	case rule.admits(caller):
		return nil
	case !caller.Address.IsValid():
		return core.Errorf(core.ErrAddressRefused,
			"%s has an address rule, and the forwarding headers do not say clearly where this request comes from",
			called)
	}
	return core.Errorf(core.ErrAddressRefused, "%s may not be read from the address %s", called, caller.Address)
}

// VisibilityChanged returns the last revision at which the caller may have gained access
// to more documents in a namespace, through new grants or a changed address rule.
func VisibilityChanged(v core.State, caller *Caller, namespace string) uint64 {
	if changed := v.Record(core.RecordID{Kind: addressChangeRecords, Name: namespace}); changed != nil {
		return max(changed.Version, caller.grantsChangedAt)
	}
	return caller.grantsChangedAt
}

// Rule returns the rule in force on a document. The caller must be an admin of it, and may be at any address.
func (a *Authority) Rule(caller *Caller, id core.DocID) (found Rule, err error) {
	if err := id.Check(); err != nil {
		return found, err
	}
	if err := caller.Require(Admin, id); err != nil {
		return found, err
	}
	a.Store.Read(func(v core.State) {
		rule, public := ruleOf(v, v.Document(id))
		found = Rule{Public: public, Allow: rule.Allow}
	})
	return found, nil
}

// DocumentRule is a rule together with its document's name.
type DocumentRule struct {
	Namespace string
	DataID    string
	Rule
}

// Rules lists the rules in force on the documents that the caller administers, sorted by name.
func (a *Authority) Rules(caller *Caller) ([]DocumentRule, error) {
	if err := caller.requireSomeAdmin(); err != nil {
		return nil, err
	}
	var rules []DocumentRule
	a.Store.Read(func(v core.State) {
		for name := range v.Records(ruleRecords) {
			id := scopeID(name)
			doc := v.Document(id)
			rule, public := ruleOf(v, doc)
			public = public && !doc.Deleted
			if caller.May(Admin, id) && (public || len(rule.Allow) > 0) {
				rules = append(rules, DocumentRule{id.Namespace, id.DataID, Rule{public, rule.Allow}})
			}
		}
	})
	slices.SortFunc(rules, func(a, b DocumentRule) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.DataID, b.DataID))
	})
	return rules, nil
}

// SetRule replaces a document's rule. The caller must be an admin of it, and may be at any address.
// Addresses can be set before the document exists.
func (a *Authority) SetRule(ctx context.Context, request Request, id core.DocID, rule Rule) (core.Result, error) {
	if err := id.Check(); err != nil {
		return core.Result{}, err
	}
	if err := request.Caller.Require(Admin, id); err != nil {
		return core.Result{}, err
	}
	if len(rule.Allow) > maxAllowed {
		return core.Result{}, core.Errorf(core.ErrInvalid,
			"a rule lists at most %d addresses, ranges and blocks", maxAllowed)
	}
	if _, err := ParseAddresses(rule.Allow); err != nil {
		return core.Result{}, err
	}
	detail := fmt.Sprintf("public: %t, allow: %v", rule.Public, rule.Allow)
	event := Event{Action: "rule.set", Target: id.String(), Detail: detail}
	plan := func(v core.State, caller *Caller) (Event, []core.RecordOp, error) {
		if err := caller.Require(Admin, id); err != nil {
			return event, nil, err
		}
		doc := v.Document(id)
		if rule.Public {
			if err := doc.MustExist(); err != nil {
				return event, nil, err
			}
		}
		records := []core.RecordOp{ruleOp(id, rule)}
		if before, _ := ruleOf(v, doc); !slices.Equal(before.Allow, rule.Allow) {
			records = append(records, addressChangeOp(id.Namespace))
		}
		return event, records, nil
	}
	return a.Change(ctx, request, []string{"rule", event.Target, detail}, plan)
}
