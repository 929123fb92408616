package center

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/format"
)

// Query asks for the names, keys and values that contain Text, in either case.
type Query struct {
	Text string
	// Namespace, if set, narrows the search.
	Namespace string
	// Page counts documents. After is NAMESPACE/DATAID.
	Page
}

// Hit is a document that matches a query.
type Hit struct {
	Namespace string `json:"namespace"`
	DataID    string `json:"dataId"`
	Version   uint64 `json:"version"`
	// InName is set when NAMESPACE/DATAID itself matches.
	InName  bool    `json:"inName"`
	Matches []Match `json:"matches"`
	// Omitted counts the matches that did not fit in Matches.
	Omitted int `json:"omitted"`
}

// Match is a key whose path or value matches or, in plain text, a line that does. A long value is cut to the part
// around the match.
type Match struct {
	Key   string `json:"key,omitempty"`
	Line  int    `json:"line,omitempty"`
	Value string `json:"value"`
	format.Part
}

const (
	maxQuerySize  = 1024
	matchesPerHit = 100
	// excerptRunes is how much of a value is shown on each side of a match.
	excerptRunes = 100
	// searchStride is how many documents are picked under one lock.
	searchStride = 1024
)

// Search looks through the documents that the caller may read, in order of name.
func (c *Center) Search(ctx context.Context, caller *access.Caller, query Query) (hits []Hit, more bool, err error) {
	if query.Text == "" || len(query.Text) > maxQuerySize {
		return nil, false, core.Errorf(core.ErrInvalid,
			"the text to search for must be 1 to %d bytes long", maxQuerySize)
	}
	var after core.DocID
	if query.After != "" {
		if after, err = core.ParseDocID(query.After); err != nil {
			return nil, false, err
		}
	} else if query.Namespace != "" {
		after.Namespace = query.Namespace
	}
	wanted := newNeedle(query.Text)
	hits = []Hit{}
	for unread := true; unread; {
		var docs []*core.Document
		c.store.Read(func(state core.State) {
			docs, unread = take(state.All(after), searchStride, c.store.Listable(state, caller))
		})
		for _, doc := range docs {
			if query.Namespace != "" && doc.ID.Namespace != query.Namespace {
				return hits, false, nil
			}
			after = doc.ID
			hit, err := wanted.find(doc)
			if err != nil {
				return nil, false, err
			}
			if err := ctx.Err(); err != nil {
				return nil, false, err
			}
			if !hit.InName && len(hit.Matches) == 0 {
				continue
			}
			if len(hits) == query.Limit {
				return hits, true, nil
			}
			hits = append(hits, hit)
		}
	}
	return hits, false, nil
}

// needle is the text to search for, in lower case.
type needle struct {
	text string
	// words are the runs of letters, and of digits, that a matching document must spell out somewhere.
	words []string
}

func newNeedle(text string) needle {
	n := needle{text: strings.ToLower(text)}
	// Digits beside a bracket, or alone, may be a list index, which is in flat keys but not in the text.
	mayBeIndex := strings.ContainsAny(text, "[]") || !strings.ContainsFunc(text, unicode.IsLetter)
	n.words = strings.FieldsFunc(n.text, func(r rune) bool {
		return !unicode.IsLetter(r) && (mayBeIndex || !unicode.IsDigit(r))
	})
	return n
}

// rulesOut reports whether a document cannot match, which spares most documents from being parsed. It cannot tell for
// a text with escapes, or in HOCON, which joins values: both can make a word that the text does not show.
func (n needle) rulesOut(doc *core.Document) bool {
	if doc.Format == format.HOCON || strings.Contains(doc.Text, `\`) {
		return false
	}
	lower := strings.ToLower(doc.Text)
	return slices.ContainsFunc(n.words, func(word string) bool { return !strings.Contains(lower, word) })
}

func (n needle) find(doc *core.Document) (Hit, error) {
	hit := Hit{
		Namespace: doc.ID.Namespace, DataID: doc.ID.DataID, Version: doc.Version,
		InName: n.in(doc.ID.String()), Matches: []Match{},
	}
	if doc.Format == format.Binary || n.rulesOut(doc) {
		return hit, nil
	}
	add := func(match Match) {
		if len(hit.Matches) == matchesPerHit {
			hit.Omitted++
			return
		}
		match.Value = n.excerpt(match.Value)
		hit.Matches = append(hit.Matches, match)
	}
	if doc.Format == format.Text {
		number := 0
		for line := range strings.Lines(doc.Text) {
			number++
			if n.in(line) {
				add(Match{Line: number, Value: strings.TrimRight(line, "\r\n")})
			}
		}
		return hit, nil
	}
	parsed, err := doc.Parse() // not through the cache, which a search would flush
	if err != nil {
		return hit, err
	}
	for _, entry := range parsed.PartEntries() {
		if n.in(entry.Key) || n.in(entry.Value) {
			add(Match{Key: entry.Key, Value: entry.Value, Part: entry.Part})
		}
	}
	return hit, nil
}

func (n needle) in(text string) bool { return strings.Contains(strings.ToLower(text), n.text) }

func (n needle) excerpt(value string) string {
	if len(value) <= 2*excerptRunes {
		return value
	}
	// ToLower keeps the number of runes, though not of bytes.
	lower, runes := strings.ToLower(value), []rune(value)
	at := utf8.RuneCountInString(lower[:max(strings.Index(lower, n.text), 0)])
	from, to := max(at-excerptRunes, 0), min(at+utf8.RuneCountInString(n.text)+excerptRunes, len(runes))
	excerpt := string(runes[from:to])
	if from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(runes) {
		excerpt += "…"
	}
	return excerpt
}
