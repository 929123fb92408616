package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/benchmarks/load/consul"
	"github.com/keelson-config/keelson/benchmarks/load/rnacos"
	"github.com/keelson-config/keelson/benchmarks/load/spring"
	"github.com/keelson-config/keelson/benchmarks/load/workload"
)

var peerNames = []string{"etcd", "consul", "rnacos", "spring"}

const noPeers = "none"

// optional is a peer that no goal depends on.
type optional struct {
	workload.System
	runs int
}

func (o optional) Traits() workload.Traits {
	traits := o.System.Traits()
	traits.MostRuns = o.runs
	return traits
}

// findPeers sorts the chosen peers into those that are installed and those that are not.
func (o options) findPeers() (found []workload.System, absent []string, err error) {
	for _, name := range o.peers {
		if name != noPeers && !slices.Contains(peerNames, name) {
			return nil, nil, fmt.Errorf("%q is no peer; choose among %s, or %s",
				name, strings.Join(peerNames, ", "), noPeers)
		}
	}
	if o.etcd.Program != "" && slices.Contains(o.peers, o.etcd.Name()) {
		found = append(found, o.etcd)
	}
	if o.peerDir == "" {
		return found, nil, nil
	}
	consider := func(system workload.System, file string) {
		if !slices.Contains(o.peers, system.Name()) {
			return
		}
		if _, err := os.Stat(file); err != nil {
			absent = append(absent, system.Name())
		} else {
			found = append(found, optional{system, o.peerRuns})
		}
	}
	dir, program := o.keelson.Dir, func(name string) string { return filepath.Join(o.peerDir, name, "bin", name) }
	consider(consul.System{Program: program("consul"), Dir: dir}, program("consul"))
	consider(rnacos.System{Program: program("rnacos"), Dir: dir}, program("rnacos"))
	home := filepath.Join(o.peerDir, "spring")
	consider(spring.System{Home: home, Dir: dir}, filepath.Join(home, spring.MainClassFile))
	return found, absent, nil
}

func absence(peers []string) string {
	return fmt.Sprintf("Not installed, so not measured: %s. `make bench-peers` installs them.",
		strings.Join(peers, ", "))
}
