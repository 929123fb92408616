package core

import "time"

// Permit records the access state under which a write was allowed. The node that took the request may have been behind,
// or the request may have been slow, so the leader checks the permit again when it puts the write in the log.
//
// The zero Permit always holds, and is used for a node's own writes. A Permit is never stored in the log.
type Permit struct {
	// Revision is that of the state on which the caller was authenticated.
	Revision uint64
	// Records hold the caller's credentials and grants. Only a change to one of these refuses the write. If
	// any change to access did, other people's changes could refuse a slow write for ever.
	Records []RecordID
	// ExpiresUnixMilli is when the first of the credentials ends, or 0 if none does.
	ExpiresUnixMilli int64
}

var errStalePermit = Errorf(ErrStalePermit, "the caller's access has changed since the request was authenticated")

// Check returns ErrStalePermit if the permit has expired, or if one of its records has changed or is gone.
func (p Permit) Check(lookUp func(RecordID) *Record, now time.Time) error {
	if p.ExpiresUnixMilli != 0 && now.UnixMilli() >= p.ExpiresUnixMilli {
		return errStalePermit
	}
	for _, id := range p.Records {
		if record := lookUp(id); record == nil || record.Version > p.Revision {
			return errStalePermit
		}
	}
	return nil
}
