package sdk

import (
	"time"

	"github.com/keelson-config/keelson/sdk/internal/feed"
)

// Getters read values by flat key, such as db.hosts[0]. A key that is absent gives the fallback.
// So does a value that does not convert, which is logged once a version; Decode returns that as an error.
// They take no lock, and those for scalars allocate nothing.
type Getters interface {
	// String gives any scalar as it was written.
	String(key, fallback string) string
	// Int reads a decimal integer.
	Int(key string, fallback int) int
	// Bool reads true, yes, on or 1, and false, no, off or 0, in either case.
	Bool(key string, fallback bool) bool
	// Float reads a finite number.
	Float(key string, fallback float64) float64
	// Duration reads a time with its unit, such as 1m30s.
	Duration(key string, fallback time.Duration) time.Duration
	// Strings reads a list of scalars, or one scalar with commas between. The caller owns the result.
	Strings(key string, fallback []string) []string
	// Decode fills into, a pointer, from the value or subtree at a key, or from the whole view for "".
	// A field takes the name in its keelson tag, or else its own, whatever the case, dashes and underscores.
	// A field with no key keeps its value. The errors are ErrNotFound and ErrWrongType.
	Decode(key string, into any) error
}

// Configuration is a merged view that stays current. It is safe for concurrent use.
// A [Client] gives one that follows a cluster, and package embedded one that follows a store in this process.
//
// Each listener runs on a goroutine of its own, one call at a time. One that is slow skips to
// the latest state, and a panic in it is logged. Calling stop ends the calls; one that has begun may finish later.
type Configuration interface {
	Getters
	// Values returns the current version, for reading several keys that must agree.
	Values() *Values
	Status() Status

	// OnChange calls listener when the values change.
	OnChange(listener func(Event)) (stop func())
	// OnKey calls listener when the flat key changes, and for each key under it that does.
	OnKey(key string, listener func(KeyChange)) (stop func())
	// OnError calls listener when the view stays on its last good values. See [Status].
	OnError(listener func(error)) (stop func())
	// Validate adds a hook that must accept each update before anyone sees it. If the hook refuses the
	// current values, it is not added, and its error is returned; but if they are a rollout's candidate,
	// the view first goes back to the stable values, and the hook is tried on those. All views wait while a hook runs,
	// so it should be quick, and may only read: it must not subscribe, close, or add listeners or hooks.
	Validate(hook func(*Values) error) error

	// Close ends updates and listeners. The last values stay readable.
	Close()
}

// Status says how current a Configuration is. It is fully current when only Revision is set.
type Status struct {
	// Revision is the revision that all the subscriber's views are at.
	Revision uint64
	// Err says why the view stays on its last good values: ErrRejected by a hook, ErrNotFound once a profile
	// is deleted, ErrBadContent if the profiles do not merge, a refusal such as ErrForbidden, or ErrClosed.
	Err error
	// FromCache means that the values came from the cache file, and that no node has answered since.
	FromCache bool
	// Offline says why there is no stream at the moment.
	Offline error
	// Stale means that the stream's node is out of touch with its leader.
	Stale bool
}

// Event is a change to a view.
type Event struct{ Old, New *Values }

// Snapshot is all of a subscriber's views at one revision, so it never holds half of a transaction.
type Snapshot struct {
	status Status
	views  map[*subscription]visibleValues
}

// visibleValues is what a subscription's readers see. err says why the values are older than the snapshot's revision,
// if they are.
type visibleValues struct {
	values *Values
	err    error
}

// Revision is the revision that the snapshot is at.
func (s *Snapshot) Revision() uint64 { return s.status.Revision }

// Of returns one view's values. If the view is held back, they are its last good ones, and the
// error says why. They are nil only if it was not among the subscriber's open views at the time.
func (s *Snapshot) Of(view Configuration) (*Values, error) {
	subscribed, _ := view.(*subscription)
	found, ok := s.views[subscribed]
	if !ok {
		return nil, errorf(ErrInvalid,
			"the snapshot does not hold this view: it is closed, was subscribed later, or belongs to another client")
	}
	return found.values, found.err
}

// SubscribeOption adjusts one subscription.
type SubscribeOption func(*subscription)

// Optional makes a view empty while one of its profiles does not exist. Without
// it, Subscribe fails with ErrNotFound, and a later deletion leaves the last good values.
func Optional() SubscribeOption { return func(s *subscription) { s.optional = true } }

// Raw follows the one document NAMESPACE/DATAID for its own bytes, in any format. Values.Bytes has them, and there are
// no keys.
func Raw() SubscribeOption { return func(s *subscription) { s.view = feed.RawName(s.view) } }

// Confirmed holds back the report that a version is applied, until the program says so with [Subscriber.Confirm]. It is
// for a program whose work on new values can fail, such as a reload or a restart.
func Confirmed() SubscribeOption { return func(s *subscription) { s.confirms = true } }

// ValidatedBy adds a hook, as Configuration.Validate does, that the first values must pass too.
// Values that it refuses never displace good ones in the cache. If they are a rollout's candidate, the view starts on
// the stable ones.
func ValidatedBy(hook func(*Values) error) SubscribeOption {
	return func(s *subscription) { s.hooks = append(s.hooks, hook) }
}
