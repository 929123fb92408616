package transport

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
)

const listPageSize = 1000

func (s *Server) listNamespaces(r request) error {
	page, err := r.page(listPageSize)
	if err != nil {
		return err
	}
	var list struct {
		Namespaces []string `json:"namespaces"`
		Next       string   `json:"next,omitempty"`
	}
	var more bool
	if list.Namespaces, more = s.center.Namespaces(r.caller, page); more {
		list.Next = list.Namespaces[len(list.Namespaces)-1]
	}
	return r.replyJSON(list)
}

func (s *Server) listDocuments(r request) error {
	page, err := r.page(listPageSize)
	if err != nil {
		return err
	}
	docs, more, err := s.center.Documents(r.caller, r.param("ns"), page)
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
	return r.replyJSON(list)
}

// withDocument calls reply with the version that the request names, unless the caller has it already.
func (s *Server) withDocument(r request, reply func(*core.Document) error) error {
	version, err := r.positive("version")
	if err != nil {
		return err
	}
	doc, err := s.center.Document(r.ctx(), r.caller, r.docID(), version)
	if err != nil {
		return err
	}
	r.Header("Keelson-Format", string(doc.Format))
	if answered, err := r.unmodified(doc.Version); answered || err != nil {
		return err
	}
	return reply(doc)
}

func (s *Server) getDocument(r request) error {
	return s.withDocument(r, func(doc *core.Document) error { return r.replyText(doc.Format.MediaType(), doc.Text) })
}

func (s *Server) getKeys(r request) error {
	return s.withDocument(r, func(doc *core.Document) error {
		parsed, err := s.center.Keys(doc)
		if err != nil {
			return err
		}
		return r.replyBytes(jsonType, entriesObject(parsed.Entries()))
	})
}

// entriesObject keeps the document's order, which a map would not.
func entriesObject(entries []format.Entry) []byte {
	object := []byte{'{'}
	for i, entry := range entries {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(append(object, marshal(entry.Key)...), ':'), marshal(entry.Value)...)
	}
	return append(object, '}', '\n')
}

func (s *Server) getKey(r request) error {
	return s.withDocument(r, func(doc *core.Document) error {
		parsed, err := s.center.Keys(doc)
		if err != nil {
			return err
		}
		value, err := core.Value(doc, parsed, r.key())
		if err != nil {
			return err
		}
		return r.replyText(textType, value)
	})
}

func (s *Server) putDocument(r request) error    { return s.write(r, core.PutText) }
func (s *Server) deleteDocument(r request) error { return s.write(r, core.DeleteDocument) }
func (s *Server) putKey(r request) error         { return s.write(r, core.SetKey) }
func (s *Server) deleteKey(r request) error      { return s.write(r, core.DeleteKey) }

func (s *Server) write(r request, kind core.OpKind) (err error) {
	op := core.Op{Kind: kind, ID: r.docID(), Key: r.key(), Format: format.Format(r.query.Get("format"))}
	if err := op.ID.Check(); err != nil {
		return err
	}
	if op.If, err = r.condition(); err != nil {
		return err
	}
	if kind == core.PutText || kind == core.SetKey {
		if op.Text, err = r.text(op.ID.String(), s.center.Limits().DocumentSize); err != nil {
			return err
		}
	}
	return r.replyWritten(s.center.Publish(r.ctx(), r.caller, r.change(op)))
}

func (r request) change(ops ...core.Op) center.Change {
	return center.Change{Ops: ops, Message: r.query.Get("message"), IdempotencyKey: r.GetHeader("Idempotency-Key")}
}
