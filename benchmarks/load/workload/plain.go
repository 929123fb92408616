package workload

import (
	"bytes"
	"errors"
	"fmt"
)

// NoKeys is embedded in the [Client] of a system that does not look inside a document.
type NoKeys struct{}

// SetKey is not supported.
func (NoKeys) SetKey(Document, string, []byte) (uint64, error) { return 0, errors.ErrUnsupported }

// ReadKey is not supported.
func (NoKeys) ReadKey(Document, string) ([]byte, error) { return nil, errors.ErrUnsupported }

// Confirmed checks the reply of a system that answers a write with `true`.
func Confirmed(reply []byte, err error) (version uint64, _ error) {
	if err == nil && string(bytes.TrimSpace(reply)) != "true" {
		err = fmt.Errorf("a write got the reply %.300q", reply)
	}
	if err != nil {
		return 0, err
	}
	return Unversioned, nil
}
