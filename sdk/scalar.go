package sdk

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"
)

// kinds is a set of the types that a value converts to.
type kinds uint8

const (
	isText kinds = 1 << iota
	isInt
	isFloat
	isBool
	isDuration
)

var kindNames = map[kinds]string{
	isText: "a single value", isInt: "an integer", isFloat: "a number",
	isBool: "true or false", isDuration: "a time with its unit, such as 30s",
}

func (k kinds) String() string { return kindNames[k] }

// scalar is a value in every type that it converts to, worked out once so that reads only look it up.
type scalar struct {
	kinds    kinds
	boolean  bool
	text     string
	integer  int
	float    float64
	duration time.Duration
}

func (s *scalar) is(kind kinds) bool { return s.kinds&kind != 0 }

func (s *scalar) note(kind kinds, ok bool) {
	if ok {
		s.kinds |= kind
	}
}

var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

// readScalar converts a node by its text and not by its JSON type, because every value of a properties document is a
// string.
func readScalar(node any) (s scalar) {
	var ok bool
	s.text, ok = textOf(node)
	s.note(isText, ok)
	text := strings.TrimSpace(s.text)
	if len(text) <= len("false") {
		s.boolean, ok = booleans[strings.ToLower(text)]
		s.note(isBool, ok)
	}
	if text == "" || !strings.Contains("0123456789+-.", text[:1]) {
		return s
	}
	var err error
	s.integer, err = strconv.Atoi(text)
	s.note(isInt, err == nil)
	s.float, err = strconv.ParseFloat(text, 64)
	s.note(isFloat, err == nil && !math.IsInf(s.float, 0))
	if err != nil || s.float == 0 {
		s.duration, err = time.ParseDuration(text)
		s.note(isDuration, err == nil)
	}
	return s
}

// textOf reports false for a map or a list.
func textOf(node any) (string, bool) {
	switch node := node.(type) {
	case string:
		return node, true
	case json.Number:
		return string(node), true
	case bool:
		return strconv.FormatBool(node), true
	}
	return "", node == nil
}

func splitList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
