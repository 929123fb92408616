package dbserver

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
)

// MockOracle listens on loopback, with TLS if it is given a configuration, and returns its address.
//
// It is no database, and shows nothing about one. It says the least that takes go-ora through a log-on without a
// password, and then answers every query with no rows, and every other call with one row changed.
// That lets a test see what the real driver does when the answers stop.
func MockOracle(t testing.TB, secured *tls.Config) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if secured != nil {
		listener = tls.NewListener(listener, secured)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answerAsOracle(conn)
		}
	})
	return listener.Addr().String()
}

// A packet's header has its length in the first two bytes, and its type in the fifth.
// Data begins with two bytes of flags.
const (
	oracleHeaderSize                        = 8
	oracleConnect, oracleAccept, oracleData = 1, 2, 6
)

func answerAsOracle(conn net.Conn) {
	defer conn.Close()
	send := func(kind byte, body []byte) {
		header := append(binary.BigEndian.AppendUint16(nil, uint16(oracleHeaderSize+len(body))), 0, 0, kind, 0, 0, 0)
		_, _ = conn.Write(append(header, body...)) // the next read fails too
	}
	for {
		header := make([]byte, oracleHeaderSize)
		if _, err := io.ReadFull(conn, header); err != nil {
			return
		}
		body := make([]byte, binary.BigEndian.Uint16(header)-oracleHeaderSize)
		if _, err := io.ReadFull(conn, body); err != nil {
			return
		}
		switch kind := header[4]; {
		case kind == oracleConnect:
			// Version 310, packets of up to 32 KiB, and no data after byte 32.
			send(oracleAccept, []byte{0: 1, 1: 54, 4: 0x7f, 5: 0xff, 6: 0x7f, 7: 0xff, 13: 32, 23: 0})
		case kind == oracleData && len(body) > 3:
			if answer := oracleAnswer(body[2:]); answer != nil {
				send(oracleData, append([]byte{0, 0}, answer...))
			}
		}
	}
}

// oracleAnswer goes by a message's code in its first byte and, for a call, the function in its second.
// Most numbers are a count of bytes and then those bytes, so that 0 is one byte.
func oracleAnswer(message []byte) []byte {
	const protocol, dataTypes, call, summary, result, done = 1, 2, 3, 4, 8, 9
	const logOn, version = 0x73, 0x3b
	switch code, function := message[0], message[1]; {
	case code == protocol:
		return slices.Concat(
			[]byte{protocol, 6, 0}, []byte("mock\x00"),
			[]byte{0x69, 0x03, 0, 0, 0},              // the character set is UTF-8
			[]byte{0, 11}, []byte{9: 0x07, 10: 0xd0}, // the national one is UTF-16
			[]byte{40}, []byte{7: 6, 39: 0}, []byte{2}, // version 6, and no capability but the next
			[]byte{0, 1}, // it tells its time zone
		)
	case code == dataTypes:
		return []byte{dataTypes, 5: 60, 6: 60, 7: 60, 12: 0} // UTC, and no types
	case code != call:
		return nil // the rest of a long request to connect
	case function == logOn:
		property := func(name string) []byte {
			return slices.Concat([]byte{1, byte(len(name)), byte(len(name))}, []byte(name), []byte{1, 1, 1, '1', 0})
		}
		return slices.Concat([]byte{result, 1, 2}, property("AUTH_SESSION_ID"),
			property("AUTH_SERIAL_NUM"), []byte{done})
	case function == version:
		return []byte{result, 0, 0, 0} // no banner, and no number
	case bytes.Contains(message, []byte("SELECT")):
		return append([]byte{summary, 0, 2, 0x05, 0x7b}, make([]byte, 32)...) // ORA-01403, no data found
	}
	return append([]byte{summary, 1, 1}, make([]byte, 32)...)
}
