package native

import (
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/internal/keylookup"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const listPageSize = 1000

// orDeleted returns the list that the request asks for.
func orDeleted[List any](r *web.Request, live, deleted List) (List, error) {
	asked, err := r.Flag("deleted")
	if asked {
		return deleted, nil
	}
	return live, err
}

func listNamespaces(r *web.Request) error {
	page, err := r.Page(listPageSize)
	if err != nil {
		return err
	}
	namespaces, err := orDeleted(r, r.Center.Namespaces, r.Center.DeletedNamespaces)
	if err != nil {
		return err
	}
	var list struct {
		Namespaces []string `json:"namespaces"`
		Next       string   `json:"next,omitempty"`
	}
	var more bool
	if list.Namespaces, more = namespaces(r.Caller, page); more {
		list.Next = list.Namespaces[len(list.Namespaces)-1]
	}
	return r.ReplyJSON(list)
}

func listDocuments(r *web.Request) error {
	page, err := r.Page(listPageSize)
	if err != nil {
		return err
	}
	documents, err := orDeleted(r, r.Center.Documents, r.Center.DeletedDocuments)
	if err != nil {
		return err
	}
	docs, more, err := documents(r.Caller, r.Segment("ns"), page)
	if err != nil {
		return err
	}
	type item struct {
		DataID string `json:"dataId"`
		center.Version
	}
	list := struct {
		Documents []item `json:"documents"`
		Next      string `json:"next,omitempty"`
	}{Documents: make([]item, len(docs))}
	for i, doc := range docs {
		list.Documents[i] = item{doc.ID.DataID, center.Describe(doc)}
	}
	if more {
		list.Next = docs[len(docs)-1].ID.DataID
	}
	return r.ReplyJSON(list)
}

// withDocument calls reply with the version that the request names, unless the caller has it already.
func withDocument(r *web.Request, reply func(*core.Document) error) error {
	version, err := r.Positive("version")
	if err != nil {
		return err
	}
	doc, err := r.Center.Document(r.Ctx(), r.Caller, docID(r), version)
	if err != nil {
		return err
	}
	r.Header("Keelson-Format", string(doc.Format))
	if answered, err := r.Unmodified(doc.Version); answered || err != nil {
		return err
	}
	return reply(doc)
}

func getDocument(r *web.Request) error {
	return withDocument(r, func(doc *core.Document) error {
		content, err := doc.Format.Content(doc.Text)
		if err != nil {
			return err
		}
		return r.ReplyText(doc.Format.MediaType(), content)
	})
}

// replyParsed answers with what render makes of the document that the request names.
func replyParsed(
	r *web.Request, form, part string, render func(*core.Document, *format.Document) (*web.Rendering, error),
) error {
	return withDocument(r, func(doc *core.Document) error {
		return r.ReplyRendered(cache.DocumentKey(doc, form, part), doc.Version, func() (*web.Rendering, error) {
			parsed, err := r.Center.Keys(doc)
			if err != nil {
				return nil, err
			}
			return render(doc, parsed)
		})
	})
}

func getKeys(r *web.Request) error {
	byPart, err := r.Flag("parts")
	if err != nil {
		return err
	}
	if byPart {
		return replyParsed(r, "parts", "", func(_ *core.Document, parsed *format.Document) (*web.Rendering, error) {
			keys := append([]format.PartEntry{}, parsed.PartEntries()...)
			return web.NewRendering(web.JSONType, append(web.Marshal(map[string]any{"keys": keys}), '\n')), nil
		})
	}
	return replyParsed(r, "keys", "", func(_ *core.Document, parsed *format.Document) (*web.Rendering, error) {
		return web.NewRendering(web.JSONType, entriesObject(parsed.Entries())), nil
	})
}

func entriesObject(entries []format.Entry) (out []byte) {
	var members web.Object
	for _, entry := range entries {
		out = append(members.Next(out, entry.Key), web.Marshal(entry.Value)...)
	}
	return append(members.End(out), '\n')
}

func getKey(r *web.Request) error {
	key := flatKey(r)
	part, err := r.Positive("part")
	if err != nil {
		return err
	}
	form := "key" + r.Query.Get("part")
	return replyParsed(r, form, key, func(doc *core.Document, parsed *format.Document) (*web.Rendering, error) {
		value, err := keylookup.PartValue(doc, parsed, int(part), key)
		return web.NewRendering(web.TextType, []byte(value)), err
	})
}

func putDocument(r *web.Request) error    { return write(r, core.PutText) }
func deleteDocument(r *web.Request) error { return write(r, core.DeleteDocument) }
func putKey(r *web.Request) error         { return write(r, core.SetKey) }
func deleteKey(r *web.Request) error      { return write(r, core.DeleteKey) }

// mayWrite refuses a caller before their body is read. The center checks again.
func mayWrite(r *web.Request) error {
	id := docID(r)
	if err := id.Check(); err != nil {
		return err
	}
	return r.Caller.Require(access.Editor, id)
}

func write(r *web.Request, kind core.OpKind) (err error) {
	op := core.Op{Kind: kind, ID: docID(r), Key: flatKey(r), Format: format.Format(r.Query.Get("format"))}
	if err := mayWrite(r); err != nil {
		return err
	}
	if op.If, err = r.Condition(); err != nil {
		return err
	}
	part, err := r.Positive("part")
	if err != nil {
		return err
	}
	op.Part = int(part)
	if op.AsString, err = r.Flag("string"); err != nil {
		return err
	}
	if kind == core.PutText || kind == core.SetKey {
		if err := readBody(r, &op); err != nil {
			return err
		}
	}
	change, err := changeOf(r, op)
	if err != nil {
		return err
	}
	outcome, err := r.Center.Publish(r.Ctx(), r.Caller, change)
	outcome.Warnings = append(outcome.Warnings, warnOfForms(r, op)...)
	return published(r)(outcome, err)
}

// readBody takes a binary document's bytes as they are, and decodes any other text.
func readBody(r *web.Request, op *core.Op) (err error) {
	limit := r.Center.Limits().DocumentSize
	binary := false
	if op.Kind == core.PutText {
		if binary, err = r.Center.IsBinary(r.Ctx(), r.Caller, op.ID, op.Format); err != nil {
			return err
		}
	}
	if !binary {
		op.Text, err = r.Text(op.ID.String(), limit)
		return err
	}
	raw, err := r.Bytes(op.ID.String(), limit)
	op.Format, op.Text = format.Binary, format.EncodeBinary(raw)
	return err
}

// warnOfForms recognises what curl makes of a file when it is given the options for a form.
func warnOfForms(r *web.Request, op core.Op) []string {
	const advice = "; with curl, send a file by -T or --data-binary"
	switch contentType := r.ContentType(); {
	case op.Kind != core.PutText:
	case contentType == "multipart/form-data":
		return []string{"the body was stored as it came, with the form's boundaries in it" + advice}
	case contentType == "application/x-www-form-urlencoded" &&
		strings.Contains(op.Text, "#") && !strings.Contains(op.Text, "\n"):
		return []string{"the text has a # and no line break, so its lines may have been joined into a comment" + advice}
	}
	return nil
}

func docID(r *web.Request) core.DocID {
	return core.DocID{Namespace: r.Segment("ns"), DataID: r.Segment("id")}
}

func flatKey(r *web.Request) string { return strings.TrimPrefix(r.Segment("key"), "/") }
