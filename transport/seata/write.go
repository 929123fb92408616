package seata

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/access"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// publish applies operations one after another. As in Seata, deleting what is absent succeeds.
// Warnings go in errMsg, the envelope's only field for a message.
func publish(r *web.Request, ops ...core.Op) error {
	answer := envelope{Success: true}
	for _, op := range ops {
		result, err := r.Center.Publish(r.Ctx(), r.Caller, center.Change{Ops: []core.Op{op}})
		if err != nil && !errors.Is(err, core.ErrNotFound) {
			return err
		}
		if len(result.Warnings) > 0 {
			answer.ErrMsg = new("warning: " + strings.Join(result.Warnings, "; "))
		}
	}
	return r.ReplyJSON(answer)
}

// editedKey reads the document that a key edit names, as the leader has it.
func editedKey(r *web.Request) (id core.DocID, key string, parsed *format.Document, err error) {
	if id, key, err = keyParam(r); err != nil {
		return id, key, nil, err
	}
	if err = r.Caller.Require(access.Editor, id); err == nil {
		err = r.Linearize()
	}
	if err == nil {
		parsed, err = parseCurrent(r, id)
	}
	return id, key, parsed, err
}

func (read readDocuments) putKey(r *web.Request) error {
	id, key, parsed, err := editedKey(r)
	if err != nil {
		return err
	}
	if !r.Query.Has("value") {
		return errRequired("value")
	}
	hasRoot := func(entry format.Entry) bool { return shown(entry.Key) != entry.Key }
	// A new key goes under the root in a document that has one.
	if spelt := spellings(parsed, key); len(spelt) > 0 {
		key = spelt[len(spelt)-1]
	} else if shown(key) != key || slices.ContainsFunc(parsed.Entries(), hasRoot) {
		key = root + key
	}
	op := core.Op{Kind: core.SetKey, ID: id, Key: key, Text: r.Query.Get("value")}
	// To Seata every document is a table of keys, whatever its name, and only properties can hold any set of keys.
	if _, named := format.BySuffix(id.DataID); !named {
		op.Format = format.Properties
	}
	read.add(id)
	return publish(r, op)
}

func deleteKey(r *web.Request) error {
	id, key, parsed, err := editedKey(r)
	if err != nil {
		return err
	}
	var ops []core.Op
	for _, spelling := range spellings(parsed, key) {
		ops = append(ops, core.Op{Kind: core.DeleteKey, ID: id, Key: spelling})
	}
	return publish(r, ops...)
}

func deleteAll(r *web.Request) error {
	id, err := documentParam(r)
	if err != nil {
		return err
	}
	return publish(r, core.Op{Kind: core.DeleteDocument, ID: id})
}

// upload keeps the file's text, and takes its format from the file's name.
func (read readDocuments) upload(r *web.Request) error {
	limit := r.Center.Limits().DocumentSize
	// UTF-16 takes up to twice the bytes. All of it fits in memory, so no part goes to disk.
	rawLimit := int64(2*limit + anonymousFormSize)
	r.Request.Body = http.MaxBytesReader(r.Writer, r.Request.Body, rawLimit)
	if err := r.Request.ParseMultipartForm(rawLimit); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return core.Errorf(core.ErrTooLarge, "the file is over the limit of %d bytes", limit)
		}
		return core.Errorf(core.ErrInvalid, "an upload is a multipart form with namespace, dataId and file: %v", err)
	}
	r.Query = r.Request.Form
	id, err := documentParam(r)
	if err == nil {
		err = r.Caller.Require(access.Editor, id)
	}
	if err != nil {
		return err
	}
	file, header, err := r.Request.FormFile("file")
	if err != nil {
		return errRequired("file")
	}
	defer file.Close()
	if len(r.Request.MultipartForm.File["file"]) > 1 {
		return core.Errorf(core.ErrInvalid, "an upload takes one file; nothing was changed")
	}
	if err := web.CheckContent(http.Header(header.Header)); err != nil {
		return err
	}
	op := core.Op{Kind: core.PutText, ID: id}
	var supported bool
	op.Format, supported = format.BySuffix(header.Filename)
	if header.Size == 0 {
		return core.Errorf(core.ErrInvalid, "The configuration file cannot be empty!")
	}
	if !supported {
		return core.Errorf(core.ErrInvalid, "The configuration file type is not supported!")
	}
	raw, err := io.ReadAll(file)
	if err == nil {
		op.Text, err = format.Decode(raw, r.Query.Get("charset"))
	}
	if err != nil {
		return errkind.ContentError("the file", err)
	}
	read.add(id)
	return publish(r, op)
}
