package core

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/keelson-config/keelson/internal/storefmt"
)

// MaxNameSize is the longest namespace or dataId, in bytes.
const MaxNameSize = 255

// AnyDataID in a selector stands for every document of its namespace.
const AnyDataID = "*"

// DocID names a document.
type DocID struct {
	Namespace string
	DataID    string
}

// ParseDocID reads NAMESPACE/DATAID.
func ParseDocID(text string) (DocID, error) {
	id, err := splitDocID(text)
	if err != nil {
		return id, err
	}
	return id, id.Check()
}

// ParseSelector reads NAMESPACE/DATAID or NAMESPACE/*.
func ParseSelector(text string) (DocID, error) {
	id, err := splitDocID(text)
	if err == nil && id.DataID == AnyDataID {
		return id, CheckNamespace(id.Namespace)
	}
	return ParseDocID(text)
}

func splitDocID(text string) (DocID, error) {
	namespace, dataID, found := strings.Cut(text, "/")
	if !found {
		return DocID{}, Errorf(ErrInvalid, "%.300q does not name a document: write NAMESPACE/DATAID", text)
	}
	return DocID{namespace, dataID}, nil
}

func (id DocID) String() string { return id.Namespace + "/" + id.DataID }

// Check says why id cannot name a document, if it cannot.
func (id DocID) Check() error {
	if err := CheckNamespace(id.Namespace); err != nil {
		return err
	}
	return CheckName("dataId", id.DataID)
}

// compare orders by namespace and then dataId, as bytes.
func (id DocID) compare(other DocID) int {
	return cmp.Or(strings.Compare(id.Namespace, other.Namespace), strings.Compare(id.DataID, other.DataID))
}

// CheckNamespace says why name cannot be a namespace, if it cannot.
func CheckNamespace(name string) error {
	if name == storefmt.VersionBucket {
		return Errorf(ErrInvalid, "the namespace %s is reserved; choose another name", storefmt.VersionBucket)
	}
	return CheckName("namespace", name)
}

// CheckName applies the rules that all names share. Its errors call the name what, such as "namespace".
func CheckName(what, name string) error {
	switch {
	case name == "":
		return Errorf(ErrInvalid, "the %s is empty", what)
	case len(name) > MaxNameSize:
		return Errorf(ErrInvalid, "the %s is %d bytes long; the limit is %d", what, len(name), MaxNameSize)
	case name[0] == '.' || name[len(name)-1] == '.':
		return Errorf(ErrInvalid, "the %s %q starts or ends with a dot", what, name)
	}
	ascii := true
	for i, r := range name {
		ascii = ascii && r < utf8.RuneSelf
		if !nameRune(r, i > 0) {
			return Errorf(ErrInvalid, "the %s %q contains %q; a name holds only letters, digits and . _ - :",
				what, name, r)
		}
	}
	if !ascii && !norm.NFC.IsNormalString(name) {
		return Errorf(ErrInvalid, "the %s %q is not in Unicode form NFC; write it as %+q",
			what, name, norm.NFC.String(name))
	}
	return nil
}

// nameRune allows marks after a letter, because scripts such as Devanagari and Thai spell with them.
func nameRune(r rune, follows bool) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '_' || r == '-' || r == ':' ||
		follows && unicode.In(r, unicode.Mn, unicode.Mc)
}
