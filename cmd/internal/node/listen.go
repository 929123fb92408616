package node

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/keelson-config/keelson/cmd/internal/settings"
)

func listen(address, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on %s: the address is already in use; "+
			"stop what holds it, or choose another with %s", address, setting)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, err, setting)
	}
	return listener, nil
}

// ownHost is the best guess at what others call this machine.
func ownHost(s *settings.Settings, raftListener net.Listener) string {
	raftIP := raftListener.Addr().(*net.TCPAddr).IP
	if name, err := os.Hostname(); err == nil && (raftIP.IsUnspecified() || !s.Clustered()) {
		return cmp.Or(s.PeerHost, name)
	}
	return raftIP.String()
}

// dialable returns the listener's address, with host in the place of a wildcard, which nobody can dial.
func dialable(listener net.Listener, host string) string {
	own := listener.Addr().(*net.TCPAddr)
	if !own.IP.IsUnspecified() {
		host = own.IP.String()
	}
	return net.JoinHostPort(host, strconv.Itoa(own.Port))
}
