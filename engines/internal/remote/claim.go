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
	// layoutFormat is the version of the rows and of the claim.
	layoutFormat = 1
)

// claim says who writes a copy. It is stored as JSON in ASCII, and is never the same twice.
type claim struct {
	// Seen and Host are for operators. No decision rests on a clock's reading.
	Seen string `json:"seen"`
	Host string `json:"host"`
	// Place is empty once the holder has let go.
	Place  string `json:"place,omitempty"`
	Run    string `json:"run"`
	Serial uint64 `json:"serial"`
	// Erasing marks rows that are partly gone.
	Erasing bool `json:"erasing,omitempty"`
	Format  int  `json:"format"`
}

// renewed returns the text of the next claim.
func (c *claim) renewed() string {
	c.Serial++
	c.Seen = time.Now().UTC().Format(time.RFC3339)
	text, _ := json.Marshal(c) // it has only strings and numbers
	return string(text)
}

// begin claims the copy, and leaves in it only rows that can be trusted.
func (s *session) begin(ctx context.Context) error {
	host, _ := os.Hostname() // it is only shown
	host = url.PathEscape(host)
	for {
		last, err := s.awaitVacancy(ctx)
		if err != nil {
			return err
		}
		// A duplicate of this node's folder may have written them, from a log that has since gone another way.
		foreign := s.held != "" && s.home.replicated && !s.home.knows(last.Run)
		s.claim = claim{
			Host: host[:min(len(host), 255)], Place: s.home.place, Run: newName(),
			Erasing: last.Erasing || foreign, Format: layoutFormat,
		}
		if err := s.home.addRun(s.claim.Run, last.Run); err != nil {
			return err
		}
		switch err := s.commit(ctx, Change{}); {
		case errors.Is(err, ErrClaimChanged):
			continue
		case err != nil || !s.claim.Erasing:
			return err
		case foreign:
			s.logger.Warn("emptying this node's rows, to be rebuilt: they were not last written from this folder", "copy", s.home.copy, "host", last.Host)
		}
		if err := s.eraseRows(ctx); err != nil {
			return err
		}
		s.claim.Erasing = false
		return s.commit(ctx, Change{})
	}
}

// awaitVacancy returns the last claim, and sets held, once that claim's process is known or taken to be gone.
func (s *session) awaitVacancy(ctx context.Context) (claim, error) {
	var lapses time.Time
	for changes := -1; ; {
		var text string
		asked := time.Now()
		err := s.call(ctx, 0, func(ctx context.Context) (err error) {
			text, err = s.store.Claim(ctx)
			return err
		})
		if err != nil {
			return claim{}, err
		}
		if text != s.held || changes < 0 {
			s.held, lapses = text, time.Now().Add(s.lease)
			changes++
		}
		var last claim
		switch {
		case text == "":
			return last, nil
		case json.Unmarshal([]byte(text), &last) != nil:
			return last, core.Errorf(core.ErrRefused, "the claim on the copy %s cannot be read; remove that copy from the database", s.home.copy)
		case last.Format > layoutFormat:
			return last, core.Errorf(core.ErrNewerFormat, "the copy %s was written by a newer release of this engine; run that release", s.home.copy)
		case last.Place == "" || last.Place == s.home.place || asked.After(lapses):
			return last, nil
		// One change may be the last commit of a process that has died.
		case changes > 1:
			return last, core.Errorf(core.ErrRefused, "the copy %s in the database is in use by a process on %s, whose data folder is a duplicate of this one; "+
				"stop that process or, to add a node, start it from an empty folder", s.home.copy, last.Host)
		}
		select {
		case <-ctx.Done():
			return last, ctx.Err()
		case <-time.After(renewalInterval / 4):
		}
	}
}
