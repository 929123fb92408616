package core

import "time"

// Permit is the access state that allowed a write. The node that took the request may have been behind, and the
// request may have been slow, so the leader checks the permit at the write's place in the log.
//
// The zero Permit always holds. It is that of a node's own writes. A Permit never enters the log.
type Permit struct {
	// Revision is that of the state on which the caller was authenticated.
	Revision uint64
	// Records hold the caller's credentials and grants. Naming them keeps changes to
	// other people's access from refusing the write, which could go on for ever.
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
