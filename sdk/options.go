package sdk

import "strconv"

// Option adjusts one call.
type Option func(*call)

func withQuery(name, value string) Option {
	return func(r *call) {
		if value != "" {
			r.query.Set(name, value)
		}
	}
}

func withNumber(name string, number uint64) Option {
	if number == 0 {
		return withQuery(name, "")
	}
	return withQuery(name, strconv.FormatUint(number, 10))
}

// AtVersion reads, or clones, a kept version. 0 is the current one.
func AtVersion(version uint64) Option { return withNumber("version", version) }

// Local reads what the node has, which works without a leader but may be behind.
func Local() Option { return withQuery("consistency", "local") }

// Linearizable makes a merged view or a watch start from every acknowledged write.
func Linearizable() Option { return withQuery("consistency", "linearizable") }

// IfVersion makes a write fail with ErrVersionMismatch unless the document or schema is at that version or, for 0,
// absent. A write that has no such target, such as Transact, refuses it.
func IfVersion(version uint64) Option {
	return func(r *call) { r.header.Set("If-Match", `"`+strconv.FormatUint(version, 10)+`"`) }
}

// Message is kept in history with a write.
func Message(text string) Option { return withQuery("message", text) }

// Format names the format of a text that is written, or of a merged view that is read.
func Format(name string) Option { return withQuery("format", name) }

// Charset declares the encoding of a text that is not UTF-8 and has no byte-order mark.
func Charset(name string) Option { return withQuery("charset", name) }

// IdempotencyKey replaces the random key of a write, so that it can be repeated safely by a later call.
func IdempotencyKey(key string) Option {
	return func(r *call) { r.header.Set("Idempotency-Key", key) }
}

// DryRun makes a write to documents change nothing. Its Result has a Preview, also beside the error that the write
// would have had.
func DryRun() Option { return withQuery("dry-run", "true") }

// Propose leaves a write to documents for a second person to approve. Its Result has the Proposal.
func Propose() Option { return withQuery("propose", "true") }

// Key narrows a merged view to one value or subtree.
func Key(key string) Option { return withQuery("key", key) }

// Part limits GetKey, Set or DeleteKey to one part of a document, counting from 1. 0 means the parts without a
// condition.
func Part(number int) Option {
	if number == 0 {
		return withQuery("part", "")
	}
	return withQuery("part", strconv.Itoa(number))
}

// AsString makes Set store a string, even if the value looks like a number or a boolean.
func AsString() Option { return withQuery("string", "true") }

// Names chooses how Render names variables: "upper", as in DB_HOST, or "dotnet", as in Db__Host.
func Names(convention string) Option { return withQuery("names", convention) }

// AsClient makes Render or Explain show what a subscription with this client's name, labels and address would get,
// which during a rollout may be the candidate. Use it only for inspection: nothing replaces the result after an abort.
func AsClient() Option {
	return func(r *call) {
		r.query.Del("stable")
		r.query.Set("preview", "true")
	}
}

// IfRollout makes a step fail with ErrRefused unless the rollout in progress has this id. 0 is any.
func IfRollout(id uint64) Option { return withNumber("rollout", id) }

// stable is an Option. The server never gives such a read a candidate, and does not list its sender as a client.
func stable(r *call) { r.query.Set("stable", "true") }
