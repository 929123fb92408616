package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
)

// The content types that the adapters share.
const (
	JSONType = "application/json; charset=utf-8"
	TextType = "text/plain; charset=utf-8"
)

// ReplyJSON, like the other reply methods, returns nil, so that a handler can end with it.
// A failure to write means that the caller has gone, and there is nobody to tell.
func (r *Request) ReplyJSON(value any) error {
	return r.ReplyBytes(JSONType, append(Marshal(value), '\n'))
}

// ReplyBytes answers 200.
func (r *Request) ReplyBytes(contentType string, body []byte) error {
	r.begin(contentType, len(body))
	_, _ = r.Writer.Write(body)
	return nil
}

// ReplyText answers 200.
func (r *Request) ReplyText(contentType, body string) error {
	r.begin(contentType, len(body))
	_, _ = r.Writer.WriteString(body)
	return nil
}

func (r *Request) begin(contentType string, size int) {
	values := []string{contentType, strconv.Itoa(size)}
	header := r.Writer.Header()
	header["Content-Type"], header["Content-Length"] = values[:1:1], values[1:]
	r.Status(http.StatusOK)
}

// Marshal leaves <, > and & as they are, for people who read replies in a terminal.
func Marshal(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only the adapters' own types come here
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
