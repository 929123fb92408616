package core_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/ristretto"
	"github.com/keelson-config/keelson/internal/storefmt"
)

// Nodes of two releases exchange entries and compare the checksums of their rows, so not one byte may change
// within a cluster version. If this test fails, mend the code, and leave the file as it is.
func TestEntriesAndRowsKeepTheirBytes(t *testing.T) {
	t.Parallel()
	s := replica(t, ristretto.Provider, core.Limits{})
	var got strings.Builder
	printRows := func() {
		for _, bucket := range []string{".head", ".history", ".receipts", ".records", "app", "config_version"} {
			rows := must(s.raw.Scan(ctx, bucket, nil, nil))
			for rows.Next() {
				fmt.Fprintf(&got, "row %s %q %x\n", bucket, rows.Key(), rows.Value())
			}
			wantErr(t, rows.Close(), nil)
		}
	}

	s.populate()
	s.commit(core.Write{Ops: []core.Op{put(docA, "k=北")}, Author: "ann", Message: "why"})
	printRows()
	s.log = append(s.log, storefmt.BumpRevisionEntry(epoch.Add(time.Hour), "restored"), storefmt.UpgradeEntry(2))
	s.replay(s.log)
	for _, entry := range s.log {
		fmt.Fprintf(&got, "entry %x\n", entry)
	}
	printRows()
	equal(t, got.String(), string(must(os.ReadFile("testdata/storedbytes.txt"))))
}
