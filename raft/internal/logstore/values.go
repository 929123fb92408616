package logstore

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
)

// The keys under which hashicorp/raft saves a vote, in this order.
const (
	voteTermKey      = "LastVoteTerm"
	voteCandidateKey = "LastVoteCand"
)

// Get returns nil if nothing was set under the key. It reads no file.
func (s *Store) Get(key []byte) ([]byte, error) { return s.meta.GetStable(key) }

// Set stores a small value durably, or deletes it if it is nil.
func (s *Store) Set(key, value []byte) error {
	return s.meta.commit(func(c *metaContent) {
		c.set(string(key), value)
		// Clear the last term's candidate. If it stayed until the new one is saved, a crash between the two saves
		// would turn it into a vote in this term, which the library would repeat without checking the candidate's
		// log.
		if string(key) == voteTermKey {
			c.set(voteCandidateKey, nil)
		}
	})
}

// GetUint64 returns 0 if nothing was set under the key.
func (s *Store) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	if err != nil || len(value) == 0 {
		return 0, err
	}
	if len(value) != 8 {
		return 0, damaged(s.meta.path, "holds no number under %s", key)
	}
	return binary.LittleEndian.Uint64(value), nil
}

// SetUint64 is Set for a number.
func (s *Store) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.LittleEndian.AppendUint64(nil, value))
}

// Load decodes what Save stored. It leaves into alone if nothing was saved under the key.
func (s *Store) Load(key string, into any) error {
	data, err := s.Get([]byte(key))
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read the node's %s in %s: %w", key, s.Dir, err)
	}
	return nil
}

// Save stores a small value as JSON.
func (s *Store) Save(key string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = s.Set([]byte(key), data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the node's %s in %s: %w", key, s.Dir, err)
	}
	return nil
}
