package web

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/keelson-config/keelson/internal/cache"
)

const (
	renderingCacheSize = 128 << 20
	// gzipFrom is about where a reply stops fitting one packet.
	gzipFrom = 1400
)

// Rendering is a reply body that is ready to send, and can be cached.
type Rendering struct {
	contentType string
	body        []byte
	gzipped     func() []byte
}

// NewRenderings returns the cache that all protocols share.
func NewRenderings() *cache.Cache[*Rendering] {
	// The extra quarter is for the gzipped copy, if anyone asks for it.
	return cache.New(renderingCacheSize, func(r *Rendering) int { return cap(r.body) * 5 / 4 })
}

// ReplyRendered answers from the cache, and calls render only if that lacks the version.
func (r *Request) ReplyRendered(key cache.Key, version uint64, render func() (*Rendering, error)) error {
	ready, err := r.Renderings.Get(key, version, render)
	if err != nil {
		return err
	}
	return r.ReplyRendering(ready)
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// NewRendering keeps a copy of the body, without its spare capacity.
func NewRendering(contentType string, body []byte) *Rendering {
	body = bytes.Clone(body)
	return &Rendering{contentType, body, sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		writer.Reset(&packed)
		_, _ = writer.Write(body) // a Buffer cannot fail
		writer.Close()
		return bytes.Clone(packed.Bytes())
	})}
}

var (
	varyByEncoding = []string{"Accept-Encoding"}
	gzipEncoding   = []string{"gzip"}
)

// ReplyRendering answers 200, with gzip where the caller takes it and it helps.
func (r *Request) ReplyRendering(ready *Rendering) error {
	if len(ready.body) < gzipFrom {
		return r.ReplyBytes(ready.contentType, ready.body)
	}
	r.Writer.Header()["Vary"] = varyByEncoding
	if !acceptsGzip(r.header("Accept-Encoding")) {
		return r.ReplyBytes(ready.contentType, ready.body)
	}
	r.Writer.Header()["Content-Encoding"] = gzipEncoding
	return r.ReplyBytes(ready.contentType, ready.gzipped())
}

func acceptsGzip(accepted string) bool {
	for item := range strings.SplitSeq(accepted, ",") {
		if coding, weight, weighted := strings.Cut(item, ";"); strings.EqualFold(strings.TrimSpace(coding), "gzip") {
			quality, _ := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(weight), "q="), 32)
			return !weighted || quality > 0
		}
	}
	return false
}
