// Package presence is what one node remembers of the applications that read from it.
// It is kept in a bounded amount of memory, is never replicated, and is lost at a restart.
// Start with [Client] and [Table].
package presence

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keelson-config/keelson/core"
)

// Client is an application, as its request describes it.
type Client struct {
	// Name is empty if the client gave none. The client is then identified by its address.
	Name    string     `json:"name"`
	Address netip.Addr `json:"address"`
	// Protocol is native, seata, duic or spring.
	Protocol string `json:"protocol"`
	// Labels are KEY=VALUE pairs with commas between.
	Labels string `json:"labels"`
	Agent  string `json:"agent"`
	// User is the name of the user or token that it authenticated as.
	User string `json:"user"`
}

// Limits on what a client says of itself, in bytes.
const (
	maxNameSize   = 255
	maxLabelsSize = 1024
	MaxAgentSize  = 100
)

// Check says what is wrong with the client's name or labels.
func (c *Client) Check() error {
	if len(c.Name) > maxNameSize || !printable(c.Name) {
		return core.Errorf(core.ErrInvalid, "a client's name is up to %d bytes of printable UTF-8", maxNameSize)
	}
	if len(c.Labels) > maxLabelsSize {
		return core.Errorf(core.ErrInvalid, "a client's labels take up to %d bytes", maxLabelsSize)
	}
	for label := range strings.FieldsFuncSeq(c.Labels, isComma) {
		if _, err := ParseLabel(label); err != nil {
			return err
		}
	}
	return nil
}

func isComma(r rune) bool { return r == ',' }

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Label is a key and its value.
type Label struct{ Key, Value string }

// ParseLabel reads KEY=VALUE, and ignores spaces around either.
func ParseLabel(text string) (Label, error) {
	key, value, found := strings.Cut(text, "=")
	label := Label{strings.TrimSpace(key), strings.TrimSpace(value)}
	if !found || label.Key == "" || strings.Contains(text, ",") || !printable(text) || len(text) > maxLabelsSize {
		return label, core.Errorf(core.ErrInvalid,
			"%.100q is not a label; write KEY=VALUE, without a comma, in up to %d bytes", text, maxLabelsSize)
	}
	return label, nil
}

// HasAny reports whether the client has one of the labels. A named client also has the label name=NAME.
func (c *Client) HasAny(labels map[Label]bool) bool {
	if len(labels) == 0 {
		return false
	}
	for text := range strings.FieldsFuncSeq(c.Labels, isComma) {
		if label, _ := ParseLabel(text); labels[label] {
			return true
		}
	}
	return c.Name != "" && labels[Label{"name", c.Name}]
}

// Identity tells clients apart.
type Identity struct {
	Name     string
	Address  netip.Addr
	Protocol string
}

// Identity is the part of a client that does not change while it runs.
func (c *Client) Identity() Identity { return Identity{c.Name, c.Address, c.Protocol} }
