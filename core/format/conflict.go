package format

import (
	"regexp"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

const conflictProblem = "a merge conflict starts here; keep one side, and remove the lines <<<<<<<, ======= and >>>>>>>"

var conflictMarkers = regexp.MustCompile(`(?ms)^<<<<<<< .*?^=======\r?$.*?^>>>>>>> `)

// CheckMerged returns an *Error if a text has Git's conflict markers. Parse only warns of those, where they are legal.
func CheckMerged(text string) error {
	if at := conflictAt(text); at >= 0 {
		return syntax.Text(text).Errorf(at, conflictProblem)
	}
	return nil
}

func conflictAt(text string) int {
	if strings.Contains(text, "<<<<<<< ") {
		if found := conflictMarkers.FindStringIndex(text); found != nil {
			return found[0]
		}
	}
	return -1
}
