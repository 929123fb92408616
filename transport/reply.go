package transport

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/keelson-config/keelson/core"
)

const (
	jsonType = "application/json; charset=utf-8"
	textType = "text/plain; charset=utf-8"
)

// The reply methods return nil, so that a handler can end with one.
// A failure to write means that the caller has gone, and there is nobody to tell.

func (r request) replyJSON(value any) error {
	return r.replyBytes(jsonType, append(marshal(value), '\n'))
}

func (r request) replyBytes(contentType string, body []byte) error {
	r.begin(contentType, len(body))
	_, _ = r.Writer.Write(body)
	return nil
}

func (r request) replyText(contentType, body string) error {
	r.begin(contentType, len(body))
	_, _ = r.Writer.WriteString(body)
	return nil
}

func (r request) begin(contentType string, size int) {
	values := []string{contentType, strconv.Itoa(size)}
	header := r.Writer.Header()
	header["Content-Type"], header["Content-Length"] = values[:1:1], values[1:]
	r.Status(http.StatusOK)
}

// replyWritten answers any write.
func (r request) replyWritten(result core.Result, err error) error {
	if err != nil {
		return err
	}
	r.Writer.Header()["Etag"] = []string{etag(result.Revision)}
	return r.replyJSON(struct {
		Version  uint64   `json:"version"`
		Warnings []string `json:"warnings,omitempty"`
	}{result.Revision, result.Warnings})
}

// marshal leaves <, > and & as they are, for people who read replies in a terminal.
func marshal(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only this package's own types come here
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
