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
	// readBy is the wanted read deadline. The one on the connection may differ from it by up to readSlack.
	readBy    time.Time
	readSlack time.Duration
	// readLimit is how many more bytes may be read.
	readLimit int64
	// recording, if set, gets a copy of what is read.
	recording *bytes.Buffer

	// readSet and writeSet are the deadlines on the connection. Setting one costs
	// about as much as routing a request, so it is done only when they are too far off.
	readSet, writeSet time.Time
}

// A deadline may be off by its time limit divided by slackDivisor.
const slackDivisor = 16

var errReadLimit = errors.New("more was sent than is allowed")

func (s *socket) readWithin(from time.Time, within time.Duration) {
	s.readBy, s.readSlack = from.Add(within), within/slackDivisor
}

func (s *socket) Read(p []byte) (int, error) {
	if s.readLimit <= 0 {
		return 0, errReadLimit
	}
	if s.readBy.Sub(s.readSet).Abs() > s.readSlack {
		s.setReadDeadline(s.readBy)
	}
	n, err := s.Conn.Read(p[:min(int64(len(p)), s.readLimit)])
	s.readLimit -= int64(n)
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
	if time.Until(s.writeSet) < s.writeTime-s.writeTime/slackDivisor {
		s.writeSet = time.Now().Add(s.writeTime)
		_ = s.SetWriteDeadline(s.writeSet) // fails only if the write will too
	}
	return s.Conn.Write(p)
}
