package format

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"sync"
)

// The console reads the same file.
//
//go:embed secrets.json
var secretPatterns []byte

var secretExpressions = sync.OnceValues(func() (name, value *regexp.Regexp) {
	var patterns struct{ Name, Value string }
	if err := json.Unmarshal(secretPatterns, &patterns); err != nil {
		panic(err)
	}
	return regexp.MustCompile("(?i)" + patterns.Name), regexp.MustCompile("(?i)" + patterns.Value)
})

var lastIndex = regexp.MustCompile(`\[\d+\]$`)

// LooksSecret guesses, by a flat key's name and its value's shape, that the value should not be shown unasked.
func LooksSecret(key, value string) bool {
	byName, byValue := secretExpressions()
	return byName.MatchString(lastIndex.ReplaceAllString(key, "")) || byValue.MatchString(value)
}
