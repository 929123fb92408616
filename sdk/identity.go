package sdk

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A node's limits on what a client says of itself, in bytes.
const (
	maxNameSize   = 255
	maxLabelsSize = 1024
)

// identityOf returns the headers in which a client describes itself.
func identityOf(config Config) (http.Header, error) {
	name := cmp.Or(strings.TrimSpace(config.Name), defaultName())
	if len(name) > maxNameSize || !printable(name) {
		return nil, errorf(ErrInvalid, "%.100q cannot be a client's name; use up to %d bytes of printable UTF-8",
			name, maxNameSize)
	}
	var labels []string
	for label := range strings.SplitSeq(strings.Join(config.Labels, ","), ",") {
		if label = strings.TrimSpace(label); label == "" {
			continue
		}
		if strings.Index(label, "=") < 1 || !printable(label) {
			return nil, errorf(ErrInvalid, "%.100q is not a label; write KEY=VALUE, with commas only between labels",
				label)
		}
		labels = append(labels, label)
	}
	header := http.Header{"Keelson-Client": {name}}
	joined := strings.Join(labels, ",")
	if len(joined) > maxLabelsSize {
		return nil, errorf(ErrInvalid, "the labels take %d bytes, and the limit is %d; use fewer",
			len(joined), maxLabelsSize)
	}
	if joined != "" {
		header.Set("Keelson-Labels", joined)
	}
	return header, nil
}

// defaultName is the same after a restart, so that a canary stays a canary and its rejection counts only once.
func defaultName() string {
	name, _ := os.Hostname() // without a host name, the program's name is enough
	if len(os.Args) > 0 {
		name += "/" + filepath.Base(os.Args[0])
	}
	return clip(strings.Join(strings.FieldsFunc(name, unicode.IsControl), ""), maxNameSize)
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func clip(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }
