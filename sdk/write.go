package sdk

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"
)

// Result is what a write did.
type Result struct {
	// Version is the new version of all that the write changed. It is 0 if there is a Preview or a Proposal instead.
	Version  uint64   `json:"version"`
	Warnings []string `json:"warnings,omitempty"`
	// Preview is the answer to DryRun, and Proposal to Propose.
	Preview  *Preview  `json:"preview,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
}

func (c *Client) write(ctx context.Context, r call, body []byte) (result Result, err error) {
	r.body = body
	if r.query.Has("dry-run") {
		return c.dryRun(ctx, r)
	}
	if !r.writes() {
		r.header.Set("Idempotency-Key", rand.Text())
	}
	err = c.decode(ctx, r, &result)
	if err == nil && result.Version == 0 && result.Proposal == nil {
		err = r.unexpected()
	}
	return result, err
}

func (c *Client) writeDoc(
	ctx context.Context, method, doc, text string, options []Option, rest ...string,
) (Result, error) {
	r, err := docCall(method, doc, options, rest...)
	if err != nil {
		return Result{}, err
	}
	return c.write(ctx, r, []byte(text))
}

// Put publishes a document's whole text.
func (c *Client) Put(ctx context.Context, doc, text string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodPut, doc, text, options)
}

// Set changes one flat key and leaves the rest of the text alone. It creates the document if need be.
func (c *Client) Set(ctx context.Context, doc, key, value string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodPut, doc, value, options, "keys", key)
}

// Delete deletes a document. Its history stays.
func (c *Client) Delete(ctx context.Context, doc string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodDelete, doc, "", options)
}

// DeleteKey removes one flat key.
func (c *Client) DeleteKey(ctx context.Context, doc, key string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodDelete, doc, "", options, "keys", key)
}

// Rollback publishes a kept version, also of a deleted document, as a new one.
func (c *Client) Rollback(ctx context.Context, doc string, version uint64, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodPost, doc, "", append([]Option{AtVersion(version)}, options...), "rollback")
}

// Clone copies a document's text and format to one that does not exist yet.
func (c *Client) Clone(ctx context.Context, doc, to string, options ...Option) (Result, error) {
	return c.writeDoc(ctx, http.MethodPost, doc, "", append([]Option{withQuery("to", to)}, options...), "clone")
}

// Op is one document's part in a transaction.
type Op struct {
	Doc string
	// Delete deletes the document; otherwise Text and Format are published. For a binary document, Text has its bytes,
	// and Format must say so.
	Delete bool
	Text   string
	Format string
	// IfVersion, if set, is the version that the document must be at, or 0 if it must be absent.
	IfVersion *uint64
}

const binaryFormat = "binary"

// jsonContent prepares a text for a JSON body. It refuses invalid UTF-8, which encoding/json would silently replace
// with U+FFFD.
func jsonContent(text, format string) (content string, ok bool) {
	if strings.EqualFold(format, binaryFormat) {
		return base64.StdEncoding.EncodeToString([]byte(text)), true
	}
	return text, utf8.ValidString(text)
}

// Transact applies all of the operations at one revision, or none of them.
func (c *Client) Transact(ctx context.Context, ops []Op, options ...Option) (Result, error) {
	encoded := make([]map[string]any, len(ops))
	for i, op := range ops {
		namespace, dataID, err := splitName(op.Doc, "NAMESPACE/DATAID")
		if err != nil {
			return Result{}, err
		}
		content, ok := jsonContent(op.Text, op.Format)
		if !ok {
			return Result{}, errorf(ErrBadContent,
				"the text of %s is not UTF-8; if it is not text, give it the format binary", op.Doc)
		}
		encoded[i] = map[string]any{"op": "delete", "namespace": namespace, "dataId": dataID, "ifVersion": op.IfVersion}
		if !op.Delete {
			encoded[i]["op"], encoded[i]["content"], encoded[i]["format"] = "put", content, op.Format
		}
	}
	return c.write(ctx, newCall(http.MethodPost, "/v1/txn", nil, options), mustMarshal(map[string]any{"ops": encoded}))
}
