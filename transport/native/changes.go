package native

import (
	"errors"
	"io"
	"strconv"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/cache"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	changeCacheSize = 32 << 20
	// cachedPerUpdate keeps one watcher's large catch-up from evicting the entries that many watchers share.
	cachedPerUpdate = 64
)

// changeCache encodes a version once, however many watchers get it.
type changeCache struct {
	encoded *cache.Cache[[]byte]
}

type documentChange struct {
	Namespace string        `json:"namespace"`
	DataID    string        `json:"dataId"`
	Version   uint64        `json:"version"`
	Deleted   bool          `json:"deleted"`
	Format    format.Format `json:"format"`
	Content   string        `json:"content"`
	// Candidates has the id of the rollout that the content is from, if it is.
	Candidates []uint64 `json:"candidates,omitempty"`
}

type viewChange struct {
	View    string `json:"view"`
	Version uint64 `json:"version"`
	// Deleted means that a profile does not exist. Error says why there are no Values, for that or any other reason.
	Deleted bool         `json:"deleted"`
	Values  *format.Node `json:"values,omitempty"`
	// Annotations let a client render Values as the server would.
	Annotations *format.Annotations `json:"annotations,omitempty"`
	Error       string              `json:"error,omitempty"`
	Candidates  []uint64            `json:"candidates,omitempty"`
}

func newChangeCache() changeCache {
	return changeCache{cache.New(changeCacheSize, func(encoded []byte) int { return cap(encoded) })}
}

func encodeDocument(doc *core.Document) []byte {
	change := documentChange{doc.ID.Namespace, doc.ID.DataID, doc.Version, doc.Deleted, doc.Format, doc.Text, nil}
	if doc.Candidate != 0 {
		change.Candidates = []uint64{doc.Candidate}
	}
	return web.Marshal(change)
}

func (c changeCache) document(doc *core.Document) []byte {
	encoded, _ := c.encoded.Get(cache.DocumentKey(doc, "document", ""), doc.Version, func() ([]byte, error) {
		return encodeDocument(doc), nil
	})
	return encoded
}

func (c changeCache) view(merged *view.View) []byte {
	encoded, _ := c.encoded.Get(merged.Key("view", ""), merged.Version, func() ([]byte, error) {
		change := viewChange{View: merged.Name, Version: merged.Version, Candidates: merged.Candidates}
		if values, err := merged.Lookup(""); err != nil {
			change.Deleted, change.Error = errors.Is(err, core.ErrNotFound), err.Error()
		} else {
			change.Values, change.Annotations = &values, values.Annotations()
		}
		return web.Marshal(change), nil
	})
	return encoded
}

// writeUpdate writes one line of JSON, a document at a time, so that an update of any size takes little memory.
func (c changeCache) writeUpdate(w io.Writer, update *center.Update) {
	var err error
	write := func(data []byte) {
		if err == nil {
			_, err = w.Write(data)
		}
	}
	text := func(piece string) {
		if err == nil {
			_, err = io.WriteString(w, piece)
		}
	}
	text(`{"revision":` + strconv.FormatUint(update.Revision, 10))
	if update.Reset {
		text(`,"reset":true`)
	}
	if update.Withheld != nil {
		text(`,"withheld":` + string(web.Marshal(update.Withheld)))
	}
	text(`,"changes":[`)
	encode := c.document
	if len(update.Documents) > cachedPerUpdate {
		encode = encodeDocument
	}
	separator := ""
	for _, doc := range update.Documents {
		text(separator)
		if err != nil {
			return
		}
		write(encode(doc))
		separator = ","
	}
	for _, merged := range update.Views {
		text(separator)
		write(c.view(merged))
		separator = ","
	}
	text("]}")
}
