package folder

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const maxFileName = 255

// device matches the names that Windows keeps for itself, with any suffix.
var device = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// backup matches the files that editors, merges and patch leave behind.
var backup = regexp.MustCompile(`~$|^#.*#$|\.(orig|rej)$`)

// escape writes as %XX the runes that are picked, and those that some file system cannot hold.
// No namespace or dataId contains a %, so this can be undone.
func escape(name string, picked func(rune) bool) string {
	var escaped strings.Builder
	reserved := device.MatchString(name)
	for i, r := range name {
		if r != ':' && !picked(r) && (i > 0 || !reserved) {
			escaped.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// fileNames maps the names in one folder to file names that differ even on a case-insensitive file system.
// A name that escaping makes too long is cut, and recorded in long.
func fileNames(names []string, long map[string]string) map[string]string {
	fold := cases.Fold()
	alike := map[string]int{}
	for _, name := range names {
		alike[fold.String(name)]++
	}
	files := make(map[string]string, len(names))
	for _, name := range names {
		collides := alike[fold.String(name)] > 1
		likeBackup := backup.MatchString(name)
		file := escape(name, func(r rune) bool {
			return collides && (unicode.IsUpper(r) || r >= utf8.RuneSelf) || likeBackup && r == '.'
		})
		if len(file) > maxFileName {
			file = fmt.Sprintf("%s~%.8x", strings.ToValidUTF8(file[:200], ""), sha256.Sum256([]byte(name)))
			long[file] = name
		}
		files[name] = file
	}
	return files
}

// nameOf undoes fileNames, and the Unicode decomposition that some file systems apply.
func nameOf(file string, long map[string]string) (string, error) {
	file = norm.NFC.String(file)
	if name, cut := long[file]; cut {
		return name, nil
	}
	return url.PathUnescape(file)
}
