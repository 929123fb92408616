package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"time"

	"github.com/keelson-config/keelson/core"
)

const (
	renewalInterval = time.Second
	shortestLease   = 3 * renewalInterval
	// layoutFormat is the version of the layout of the rows and of the fencing token.
	layoutFormat = 1
)

// fencingToken says which process may write a copy. It is stored as JSON in ASCII, and changes with every commit.
type fencingToken struct {
	// Seen and Host are for operators. No decision rests on a clock's reading.
	Seen string `json:"seen"`
	Host string `json:"host"`
	// LockID identifies the folder lock of the process that holds the token. It is empty once that process has closed.
	LockID string `json:"place,omitempty"`
	// Run is a random name for one opening of the engine, and Serial counts that run's commits.
	Run    string `json:"run"`
	Serial uint64 `json:"serial"`
	// Erasing is set while the rows are being erased, so that the next process does not trust what is left.
	Erasing bool `json:"erasing,omitempty"`
	Format  int  `json:"format"`
}

// renew advances the token, and returns its new text.
func (t *fencingToken) renew() string {
	t.Serial++
	t.Seen = time.Now().UTC().Format(time.RFC3339)
	text, _ := json.Marshal(t) // it has only strings and numbers
	return string(text)
}

// acquire takes the fencing token, and erases the copy's rows if they cannot be trusted.
func (s *session) acquire(ctx context.Context) error {
	host, _ := os.Hostname() // it is only shown
	host = url.PathEscape(host)
	for {
		last, err := s.awaitRelease(ctx)
		if err != nil {
			return err
		}
		// If the last run was not one of this folder's, a duplicate of the folder may have written the
		// rows, from a log that has since diverged.
		foreign := s.storedToken != "" && s.folder.replicated && !s.folder.knows(last.Run)
		s.token = fencingToken{
			Host: host[:min(len(host), 255)], LockID: s.folder.lockID, Run: newName(),
			Erasing: last.Erasing || foreign, Format: layoutFormat,
		}
		if err := s.folder.addRun(s.token.Run, last.Run); err != nil {
			return err
		}
		err = s.commit(ctx, Change{})
		if errors.Is(err, ErrTokenChanged) {
			continue
		}
		if err != nil || !s.token.Erasing {
			return err
		}
		if foreign {
			s.logger.Warn("emptying this node's rows, to be rebuilt: they were not last written from this folder",
				"copy", s.folder.copy, "host", last.Host)
		}
		if err := s.eraseRows(ctx); err != nil {
			return err
		}
		s.token.Erasing = false
		return s.commit(ctx, Change{})
	}
}

// awaitRelease waits until the process that holds the token is known to be gone, or has not renewed it
// for a whole lease. It returns that token, and sets s.storedToken to its text.
func (s *session) awaitRelease(ctx context.Context) (fencingToken, error) {
	var leaseEnd time.Time
	for changes := -1; ; {
		var text string
		asked := time.Now()
		err := s.call(ctx, 0, func(ctx context.Context) (err error) {
			text, err = s.store.ReadToken(ctx)
			return err
		})
		if err != nil {
			return fencingToken{}, err
		}
		if text != s.storedToken || changes < 0 {
			s.storedToken, leaseEnd = text, time.Now().Add(s.lease)
			changes++
		}
		var last fencingToken
		switch {
		case text == "":
			return last, nil
		case json.Unmarshal([]byte(text), &last) != nil:
			return last, core.Errorf(core.ErrRefused,
				"the claim on the copy %s cannot be read; remove that copy from the database", s.folder.copy)
		case last.Format > layoutFormat:
			return last, core.Errorf(core.ErrNewerFormat,
				"the copy %s was written by a newer release of this engine; run that release", s.folder.copy)
		case last.LockID == "" || last.LockID == s.folder.lockID || asked.After(leaseEnd):
			return last, nil
		// The token may change once through the last commit of a process that has died. Twice means a live one.
		case changes > 1:
			return last, core.Errorf(core.ErrRefused, "the copy %s in the database is in use by a process on %s, "+
				"whose data folder is a duplicate of this one; "+
				"stop that process or, to add a node, start it from an empty folder", s.folder.copy, last.Host)
		}
		select {
		case <-ctx.Done():
			return last, ctx.Err()
		case <-time.After(renewalInterval / 4):
		}
	}
}
