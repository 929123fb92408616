package access

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
)

// attempt logs in, and checks the outcome and how long it was held up.
func (f *fixture) attempt(address, name, password string, want error, delay time.Duration) {
	f.t.Helper()
	began := time.Now()
	_, _, err := f.Login(name, password, netip.MustParseAddr(address), time.Hour)
	wantError(f.t, err, want)
	equal(f.t, "delay", time.Since(began), delay)
}

func (f *fixture) useUpFreeFailures(address, name string) {
	f.t.Helper()
	for range freeUserFailures {
		f.attempt(address, name, "guess", core.ErrUnauthenticated, 0)
	}
}

func TestGuessesAreDelayedMoreAndMoreUpToALimit(t *testing.T) {
	onCluster(t, func(_ *testing.T, f *fixture) {
		f.useUpFreeFailures("10.0.0.1", "admin")
		for i := range time.Duration(22) {
			f.attempt("10.0.0.1", "admin", "guess", core.ErrOverloaded, min((i+1)*50*time.Millisecond, time.Second))
		}
		f.attempt("10.0.0.2", "admin", "guess", core.ErrUnauthenticated, 0)
		time.Sleep(15*time.Minute + time.Second)
		f.attempt("10.0.0.1", "admin", "guess", core.ErrUnauthenticated, 0)
	})
}

func TestTheRightPasswordIsNeverLockedOut(t *testing.T) {
	onCluster(t, func(_ *testing.T, f *fixture) {
		f.useUpFreeFailures("10.0.0.1", "admin")
		f.attempt("10.0.0.1", "admin", password, nil, 50*time.Millisecond)
		// That cleared the count, and the address has now sent the password before.
		f.useUpFreeFailures("10.0.0.1", "admin")
		f.attempt("10.0.0.1", "admin", password, nil, 0)
		f.attempt("10.0.0.1", "admin", "guess", core.ErrOverloaded, 50*time.Millisecond)
	})
}

func TestFailuresAddUpOverUsersAndOverAnIPv6Network(t *testing.T) {
	onCluster(t, func(_ *testing.T, f *fixture) {
		for i := range freeAddressFailures / freeUserFailures {
			name := fmt.Sprint("user", i)
			f.newUser(name, on(Reader, "*"))
			f.useUpFreeFailures(fmt.Sprint("fd00::", i), name)
		}
		f.attempt("fd00::ffff", "admin", "guess", core.ErrOverloaded, 50*time.Millisecond)
		f.attempt("fd00:0:0:1::1", "admin", "guess", core.ErrUnauthenticated, 0)
	})
}
