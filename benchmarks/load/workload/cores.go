package workload

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
)

// cores holds taskset's masks: all that this process may use, and one core each for the servers and the load.
type cores struct{ all, servers, load string }

// findCores returns nil if there is no taskset, or only one core.
func findCores() (*cores, error) {
	output, err := exec.Command("taskset", "-p", strconv.Itoa(os.Getpid())).Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	line := strings.TrimSpace(string(output))
	all := line[strings.LastIndex(line, " ")+1:]
	mask, parsed := new(big.Int).SetString(all, 16)
	if err != nil || !parsed {
		return nil, fmt.Errorf("taskset does not say which cores there are (%q, %w); use --pin=false", line, err)
	}
	first, last := mask.TrailingZeroBits(), uint(mask.BitLen()-1)
	if first == last {
		return nil, nil
	}
	only := func(core uint) string { return new(big.Int).Lsh(big.NewInt(1), core).Text(16) }
	return &cores{all: all, servers: only(first), load: only(last)}, nil
}

func (c *cores) launcher() []string { return []string{"taskset", c.servers} }

func (c *cores) pinSelf() error {
	runtime.GOMAXPROCS(1)
	return moveSelf(c.load)
}

func (c *cores) unpinSelf() error {
	defer runtime.SetDefaultGOMAXPROCS()
	return moveSelf(c.all)
}

func moveSelf(mask string) error {
	if output, err := exec.Command("taskset", "-a", "-p", mask,
		strconv.Itoa(os.Getpid())).CombinedOutput(); err != nil {
		return fmt.Errorf("taskset: %w: %s", err, output)
	}
	return nil
}
