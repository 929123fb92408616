package access

import (
	"errors"
	"testing"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func TestACredentialThatHasExpiredOnlyByTheLeadersClockIsNotTriedAgain(t *testing.T) {
	store, err := core.OpenProvider(t.Context(), ristretto.Provider, core.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()

	tries := 0
	_, err = Authorized(t.Context(), NewAuthority(Options{Store: store}), operator, func(*Caller) (core.Result, error) {
		if tries++; tries > 1 {
			return core.Result{}, nil
		}
		return store.Commit(t.Context(), core.Write{Records: []core.RecordOp{{ID: serialRecord}}, Permit: core.Permit{ExpiresUnixMilli: 1}})
	})
	if !errors.Is(err, core.ErrUnauthenticated) {
		t.Fatalf("got %v after %d tries; want a refusal after one", err, tries)
	}
}
