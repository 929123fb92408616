package core

import (
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/keelson-config/keelson/core/format"
)

// parseCacheSpare is how many bytes of text may have their parsed form cached, in addition to one
// document of the largest size. A parsed form takes about ten times the memory of its text.
const parseCacheSpare = 2 << 20

// parseCache keeps the latest parsed form of each document in use, from its second use on. Most documents are parsed
// only once, for a reply that is cached itself, and keeping their trees would only burden the garbage collector.
type parseCache struct {
	byID *otter.Cache[parseKey, *parse]
}

// parseKey has the same fields as the key of the center's caches, so that the compiler generates the
// cache's generic code only once.
type parseKey struct{ Subject, Form, Part string }

func parseKeyOf(doc *Document) parseKey {
	return parseKey{Subject: doc.ID.Namespace, Part: doc.ID.DataID}
}

type parse struct {
	doc *Document
	// result is nil after the first use.
	result func() (*format.Document, error)
}

func newParseCache(documentSize int) parseCache {
	return parseCache{otter.Must(&otter.Options[parseKey, *parse]{
		MaximumWeight: uint64(documentSize + parseCacheSpare),
		Weigher:       func(_ parseKey, p *parse) uint32 { return uint32(len(p.doc.Text)) + 128 },
	})}
}

// Parse parses the document's text, without a cache. A tombstone parses as a document without keys.
func (d *Document) Parse() (*format.Document, error) {
	if d.Deleted {
		return format.Parse(format.Text, "")
	}
	parsed, err := format.Parse(d.Format, d.Text)
	return parsed, contentError(d.ID, err)
}

func (m *manager) Parse(doc *Document) (*format.Document, error) { return m.parsed.parse(doc) }

func (c parseCache) parse(doc *Document) (*format.Document, error) {
	if doc.Deleted {
		return doc.Parse()
	}
	cached, found := c.byID.GetIfPresent(parseKeyOf(doc))
	if !found || cached.doc != doc || cached.result == nil {
		cached, _ = c.byID.Compute(parseKeyOf(doc), func(old *parse, found bool) (*parse, otter.ComputeOp) {
			switch {
			case !found:
				return &parse{doc: doc}, otter.WriteOp
			case old.result != nil && old.doc.Format == doc.Format && old.doc.Text == doc.Text:
				return &parse{doc, old.result}, otter.WriteOp
			}
			return &parse{doc, sync.OnceValues(doc.Parse)}, otter.WriteOp
		})
	}
	if cached.result == nil {
		return doc.Parse()
	}
	return cached.result()
}

// keep caches the parsed form that a key edit produced, for the edits and reads that follow.
func (c parseCache) keep(doc *Document, parsed *format.Document) {
	c.byID.Set(parseKeyOf(doc), &parse{doc, func() (*format.Document, error) { return parsed, nil }})
}
