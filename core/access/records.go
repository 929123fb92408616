package access

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/keelson-config/keelson/core"
)

const userRecords = "user"

var clusterRecord = core.RecordID{Kind: "cluster", Name: "identity"}

type cluster struct {
	ID         string `json:"id"`
	SigningKey []byte `json:"signingKey"`
}

type user struct {
	PasswordHash string `json:"passwordHash"`
	Grant
}

// maxPasswordSize is all that bcrypt reads.
const maxPasswordSize = 72

// CheckUser says why a user cannot have this name and password, if they cannot.
func CheckUser(name, password string) error {
	if err := core.CheckName("user name", name); err != nil {
		return err
	}
	if strings.Contains(name, ":") {
		return core.Errorf(core.ErrInvalid, "the user name %q contains a colon, which Basic credentials cannot carry", name)
	}
	if len(password) > maxPasswordSize {
		return core.Errorf(core.ErrInvalid, "the password is %d bytes long; the limit is %d", len(password), maxPasswordSize)
	}
	return nil
}

// Founded reports whether the cluster has its signing key and first administrator.
func Founded(v core.View) bool { return v.Record(clusterRecord) != nil }

// Found returns the write that gives a new cluster its id, a fresh signing key and
// its first administrator. It fails with core.ErrVersionMismatch if another came first.
func Found(clusterID, admin, password string) (core.Write, error) {
	if err := CheckUser(admin, password); err != nil {
		return core.Write{}, err
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err != nil {
		return core.Write{}, err
	}
	key := make([]byte, 32)
	rand.Read(key)
	// Neither type can fail to marshal.
	identity, _ := json.Marshal(cluster{ID: clusterID, SigningKey: key})
	first, _ := json.Marshal(user{PasswordHash: string(hash), Grant: Grant{Role: Admin, Scopes: []string{Everything}}})
	return core.Write{Records: []core.RecordOp{
		{ID: clusterRecord, Value: identity, If: core.IfVersion(0)},
		{ID: core.RecordID{Kind: userRecords, Name: admin}, Value: first},
	}}, nil
}

// read decodes a record and returns its version, or 0 if there is none.
func (a *Authority) read(id core.RecordID, into any) (uint64, error) {
	record := a.record(id)
	if record == nil {
		return 0, nil
	}
	return record.Version, json.Unmarshal(record.Value, into)
}

func (a *Authority) record(id core.RecordID) (record *core.Record) {
	a.store.Read(func(v core.View) { record = v.Record(id) })
	return record
}
