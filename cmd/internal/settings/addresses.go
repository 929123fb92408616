package settings

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

const loopback = "127.0.0.1"

// chooseAddresses fills in Listen and RaftAddress. Seata's settings file is the same on every node
// and never says which of the peers this one is, so that is worked out as Seata does: by host and port.
func (s *Settings) chooseAddresses() error {
	host, port := s.host, s.port
	if s.Listen != "" {
		listenHost, listenPort, _ := net.SplitHostPort(s.Listen)
		host = cmp.Or(listenHost, "0.0.0.0")
		port, _ = strconv.Atoi(listenPort)
	}
	raftPort := port + 2000
	if s.servicePort != 0 && s.Listen == "" {
		raftPort = s.servicePort + 1000
	}

	switch {
	case s.RaftAddress != "":
	case len(s.Peers) > 0:
		var err error
		if s.RaftAddress, err = s.ownPeer(host, strconv.Itoa(raftPort)); err != nil {
			return err
		}
	case s.ClusterSecret == "":
		// No other node could connect, so no fixed port is taken up.
		s.RaftAddress = loopback + ":0"
	default:
		if port == 0 || raftPort > 65535 {
			raftPort = 0
		}
		raftHost := host
		if host == "" || isLoopback(host) {
			raftHost = cmp.Or(outwardHost(s.Join), host, loopback)
		}
		s.RaftAddress = net.JoinHostPort(raftHost, strconv.Itoa(raftPort))
	}

	boundHost, boundPort, _ := net.SplitHostPort(s.RaftAddress)
	if boundHost == "" || net.ParseIP(boundHost).IsUnspecified() {
		// Others cannot dial a wildcard. If PeerHost stays empty, the node gives them the machine's name.
		own, _ := s.ownPeer("", boundPort)
		s.PeerHost = hostOf(own)
		if own == "" {
			s.PeerHost = outwardHost(slices.Concat(s.Peers, s.Join))
		}
	}
	if s.Listen == "" {
		if host == "" && s.Clustered() {
			host = cmp.Or(hostOf(s.RaftAddress), "0.0.0.0")
		}
		s.Listen = net.JoinHostPort(cmp.Or(host, loopback), strconv.Itoa(port))
	}
	return s.checkAddresses()
}

func (s *Settings) checkAddresses() error {
	if s.Listen == s.RaftAddress && !strings.HasSuffix(s.Listen, ":0") {
		return fmt.Errorf("%s is both the HTTP and the Raft address; "+
			"--peers, --join and --raft-addr take the Raft port, by default 9091", s.Listen)
	}
	if !s.Clustered() || !isLoopback(hostOf(s.RaftAddress)) {
		return nil
	}
	for _, other := range slices.Concat(s.Peers, s.Join) {
		if !isLocal(hostOf(other)) {
			return fmt.Errorf("the Raft address %s is on loopback, where %s cannot reach it; "+
				"give another with --raft-addr, such as 0.0.0.0:9091", s.RaftAddress, other)
		}
	}
	return nil
}

// outwardHost returns the local address through which this machine reaches the others, or "" if they are on
// loopback. It asks the routing table by connecting a UDP socket, which sends nothing.
func outwardHost(others []string) string {
	for _, other := range others {
		if socket, err := net.Dial("udp", other); err == nil {
			own := socket.LocalAddr().(*net.UDPAddr).IP
			socket.Close()
			if !own.IsLoopback() {
				return own.String()
			}
		}
	}
	return ""
}

// isLoopback looks names up, since Debian's /etc/hosts gives a machine's own name a loopback address.
func isLoopback(host string) bool {
	address, err := net.ResolveIPAddr("ip", host)
	return err == nil && address.IP.IsLoopback()
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// ownPeer finds this node among the peers. If several are on this machine, it narrows them by host, then by port.
func (s *Settings) ownPeer(host, port string) (string, error) {
	local := slices.DeleteFunc(slices.Clone(s.Peers), func(peer string) bool { return !isLocal(hostOf(peer)) })
	if len(local) == 0 {
		return "", fmt.Errorf("none of the peers (%s) is an address of this machine; "+
			"correct --peers or server.raft.server-addr, or give --raft-addr",
			strings.Join(s.Peers, ", "))
	}
	for _, fits := range []func(string) bool{
		func(peer string) bool { return hostOf(peer) == host },
		func(peer string) bool { return strings.HasSuffix(peer, ":"+port) },
	} {
		narrowed := slices.DeleteFunc(slices.Clone(local), func(peer string) bool { return !fits(peer) })
		if len(narrowed) > 0 {
			local = narrowed
		}
	}
	if len(local) > 1 {
		return "", fmt.Errorf("this node could be any of the peers %s; say which with --raft-addr",
			strings.Join(local, ", "))
	}
	return local[0], nil
}

// isLocal reports whether host is an address of this machine, by trying to listen on it.
func isLocal(host string) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err == nil {
		listener.Close()
	}
	return err == nil
}

// loopbackOnly reports whether this node and its peers are all on loopback.
// The peers count because passwords are replicated to them.
func (s *Settings) loopbackOnly() bool {
	return !slices.ContainsFunc(append([]string{s.Listen}, s.Peers...), func(address string) bool {
		host := hostOf(address)
		return host != "localhost" && !net.ParseIP(host).IsLoopback()
	})
}
