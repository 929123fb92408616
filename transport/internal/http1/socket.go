package http1

import (
	"bytes"
	"errors"
	"net"
	"time"
)

// socket applies the limits to a connection.
type socket struct {
	net.Conn
	writeTime time.Duration
	// readBy is the deadline for reading, and readSlack how far from it the one in force may be.
	readBy    time.Time
	readSlack time.Duration
	// allowance is how many more bytes may be read.
	allowance int64
	// recording, if set, gets a copy of what is read.
	recording *bytes.Buffer

	// These are the deadlines in force. Moving one costs about as much as routing a request, so they lag a little.
	readSet, writeSet time.Time
}

// slackShare is the part of a time limit by which it may be off.
const slackShare = 16

var errOverAllowance = errors.New("more was sent than is allowed")

func (s *socket) limitRead(from time.Time, within time.Duration) {
	s.readBy, s.readSlack = from.Add(within), within/slackShare
}

func (s *socket) Read(p []byte) (int, error) {
	if s.allowance <= 0 {
		return 0, errOverAllowance
	}
	if s.readBy.Sub(s.readSet).Abs() > s.readSlack {
		s.setReadDeadline(s.readBy)
	}
	n, err := s.Conn.Read(p[:min(int64(len(p)), s.allowance)])
	s.allowance -= int64(n)
	if s.recording != nil {
		s.recording.Write(p[:n])
	}
	return n, err
}

func (s *socket) setReadDeadline(deadline time.Time) {
	s.readSet = deadline
	_ = s.SetReadDeadline(deadline) // fails only if the read will too
}

func (s *socket) Write(p []byte) (int, error) {
	if time.Until(s.writeSet) < s.writeTime-s.writeTime/slackShare {
		s.writeSet = time.Now().Add(s.writeTime)
		_ = s.SetWriteDeadline(s.writeSet) // fails only if the write will too
	}
	return s.Conn.Write(p)
}
