package seata

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// root is the prefix of Seata's keys in a Spring application.yml. Seata's clients ask for keys without it.
const root = "seata."

// shown returns a key as Seata's clients see it.
func shown(key string) string { return strings.TrimPrefix(key, root) }

// table is a document as Seata sees it. Of a key written both with and without the root, the later wins.
func table(parsed *format.Document) []format.Entry {
	var entries []format.Entry
	places := map[string]int{}
	for _, entry := range parsed.Entries() {
		entry.Key = shown(entry.Key)
		if at, repeated := places[entry.Key]; repeated {
			entries[at] = entry
		} else {
			places[entry.Key], entries = len(entries), append(entries, entry)
		}
	}
	return entries
}

type item struct {
	Key   string  `json:"key"`
	Value *string `json:"value"`
	// Seata fills these in from its own catalogue of keys. Its client uses neither.
	Description  *string `json:"description"`
	DefaultValue *string `json:"defaultValue"`
}

func succeed(r *web.Request, result any) error {
	r.MarkStale()
	return r.ReplyJSON(envelope{Result: result, Success: true})
}

// serve returns the document that the client is about to be sent.
func serve(r *web.Request, id core.DocID) (*core.Document, error) {
	doc, err := r.Center.CurrentFor(r.Caller, r.Client, id)
	if err == nil {
		r.MarkStale()
		r.Center.Clients().Served(r.Client, doc)
	}
	return doc, err
}

func getKey(r *web.Request) error {
	id, key, err := keyParam(r)
	if err != nil {
		return err
	}
	doc, err := serve(r, id)
	if err != nil {
		return err
	}
	found := item{Key: r.Query.Get("key")}
	return r.ReplyRendered(cache.DocumentKey(doc, "seata key", found.Key), doc.Version, func() (*web.Rendering, error) {
		parsed, err := r.Center.Keys(doc)
		if err != nil {
			return nil, err
		}
		if spelt := spellings(parsed, key); len(spelt) > 0 {
			value, _ := parsed.Get(spelt[len(spelt)-1])
			found.Value = &value
		}
		return web.NewRendering(web.JSONType, append(web.Marshal(envelope{Result: found, Success: true}), '\n')), nil
	})
}

func parseCurrent(r *web.Request, id core.DocID) (*format.Document, error) {
	doc, err := r.Center.Current(r.Caller, id)
	if err != nil {
		return nil, err
	}
	return r.Center.Keys(doc)
}

// spellings returns the flat keys that Seata shows as this one, with the one that counts last.
func spellings(parsed *format.Document, key string) []string {
	spelt := slices.DeleteFunc([]string{key, root + key}, func(spelling string) bool {
		_, found := parsed.Get(spelling)
		return !found || shown(spelling) != key
	})
	if len(spelt) == 2 {
		place := func(key string) int {
			return slices.IndexFunc(parsed.Entries(), func(entry format.Entry) bool { return entry.Key == key })
		}
		slices.SortFunc(spelt, func(a, b string) int { return place(a) - place(b) })
	}
	return spelt
}

// getAll answers for an absent document too, with a version, or a starting client would never watch.
func (read readDocuments) getAll(r *web.Request) error {
	id, err := documentParam(r)
	if err != nil {
		return err
	}
	doc, err := serve(r, id)
	if err != nil {
		return err
	}
	return r.ReplyRendered(cache.DocumentKey(doc, "seata", ""), doc.Version, func() (*web.Rendering, error) {
		read.add(id)
		parsed, err := r.Center.Keys(doc)
		if err != nil {
			return nil, err
		}
		var config []byte
		var members web.Object
		for _, entry := range table(parsed) {
			config = append(members.Next(config, entry.Key), web.Marshal(item{Key: entry.Key, Value: &entry.Value})...)
		}
		result := map[string]any{"config": json.RawMessage(members.End(config)), "version": doc.Version}
		return web.NewRendering(web.JSONType, web.Marshal(envelope{Result: result, Success: true})), nil
	})
}

var everything = center.Page{Limit: math.MaxInt}

func getNamespaces(r *web.Request) error {
	names, _ := r.Center.Namespaces(r.Caller, everything)
	if !slices.Contains(names, "default") {
		names = append(names, "default")
	}
	return succeed(r, names)
}

func getDataIDs(r *web.Request) error {
	values, err := required(r, "namespace")
	if err != nil {
		return err
	}
	docs, _, err := r.Center.Documents(r.Caller, values[0], everything)
	if err != nil {
		return err
	}
	dataIDs := make([]string, len(docs))
	for i, doc := range docs {
		dataIDs[i] = doc.ID.DataID
	}
	return succeed(r, dataIDs)
}
