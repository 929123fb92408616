package core_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/engines/leveldb"
	"github.com/keelson-config/keelson/engines/ristretto"
)

func TestLimitsAtAndOnePast(t *testing.T) {
	t.Parallel()
	x := func(n int) string { return strings.Repeat("x", n) }
	blob := func(i int) core.DocID { return id(fmt.Sprintf("app/%d.bin", i)) }
	record := func(name string, size int) core.Write {
		return core.Write{Records: []core.RecordOp{{ID: core.RecordID{Kind: "k", Name: name}, Value: make([]byte, size)}}}
	}
	set := func(key, value string) core.Write {
		return write(core.Op{Kind: core.SetKey, ID: docA, Key: key, Text: value})
	}
	for name, build := range map[string]func(over int) core.Write{
		"document":         func(over int) core.Write { return write(put(blob(0), x(5000+over))) },
		"edited document":  func(over int) core.Write { return set("k", x(5000-len("k=\n")+over)) },
		"key":              func(over int) core.Write { return set(x(core.MaxFlatKeySize+over), "") },
		"transaction size": func(over int) core.Write { return write(put(blob(0), x(4000)), put(blob(1), x(4000+over))) },
		"transaction count": func(over int) core.Write {
			return write([]core.Op{put(blob(0), ""), put(blob(1), ""), put(blob(2), "")}[:2+over]...)
		},
		"message":      func(over int) core.Write { return core.Write{Clear: true, Message: x(core.MaxMessageSize + over)} },
		"record name":  func(over int) core.Write { return record(x(core.MaxKeySize-len("k\x00")+over), 0) },
		"record value": func(over int) core.Write { return record("r", core.MaxDocumentSize+over) },
	} {
		t.Run(name, func(t *testing.T) {
			s := embedded(t, core.Limits{DocumentSize: 5000, WriteSize: 8000, WriteDocuments: 2})
			wantErr(t, failure(s.Commit(ctx, build(1))), core.ErrTooLarge)
			equal(t, must(s.Commit(ctx, build(0))).Revision, 1)
		})
	}
}

func TestLimitDefaults(t *testing.T) {
	t.Parallel()
	equal(t, embedded(t, core.Limits{}).Limits(), core.Limits{DocumentSize: 2 << 20, WriteDocuments: 1000, WriteSize: 8 << 20, History: 100, Tombstones: 10_000})
	capped := core.Limits{DocumentSize: 1 << 30, WriteSize: 1 << 30}.WithDefaults()
	equal(t, []int{capped.DocumentSize, capped.WriteSize}, []int{core.MaxDocumentSize, core.MaxWriteSize})
	wantErr(t, failure(core.OpenProvider(ctx, leveldb.Provider, core.Options{Dir: t.TempDir(), Limits: core.Limits{Tombstones: -1}})), core.ErrInvalid)
	wantErr(t, failure(core.OpenProvider(ctx, leveldb.Provider, core.Options{})), core.ErrInvalid)
}

// The log stores an entry of any size, but cannot read back one over 64 MiB.
func TestAWriteTooLargeForTheLogIsRefused(t *testing.T) {
	t.Parallel()
	var huge core.Write
	value := make([]byte, 1<<20)
	for i := range 65 {
		huge.Records = append(huge.Records, core.RecordOp{ID: core.RecordID{Kind: "k", Name: fmt.Sprint(i)}, Value: value})
	}
	wantErr(t, failure(embedded(t, core.Limits{}).Commit(ctx, huge)), core.ErrTooLarge)
}

func TestARefusedTransactionChangesNothing(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	good := put(docA, "k=1")
	record := core.RecordOp{ID: core.RecordID{Kind: "user", Name: "ann"}}
	for name, c := range map[string]struct {
		write core.Write
		want  error
	}{
		"empty":            {core.Write{}, core.ErrInvalid},
		"named twice":      {write(good, good), core.ErrInvalid},
		"record twice":     {core.Write{Records: []core.RecordOp{record, record}}, core.ErrInvalid},
		"clear and change": {core.Write{Clear: true, Ops: []core.Op{good}}, core.ErrInvalid},
		"no kind":          {write(good, core.Op{ID: docB}), core.ErrInvalid},
		"unknown format":   {write(good, core.Op{Kind: core.PutText, ID: docB, Format: "xml"}), core.ErrInvalid},
		"not UTF-8":        {write(good, put(docB, "k=\xb1")), core.ErrBadContent},
		"syntax":           {write(good, put(id("app/c.json"), "{")), core.ErrBadContent},
		"claimed checked":  {write(good, core.Op{Kind: core.PutText, ID: id("app/c.json"), Text: "{", CheckedAs: format.JSON}), core.ErrBadContent},
		"absent":           {write(good, remove(docB)), core.ErrNotFound},
		"record condition": {core.Write{Ops: []core.Op{good}, Records: []core.RecordOp{{ID: record.ID, If: core.IfVersion(1)}}}, core.ErrVersionMismatch},
	} {
		t.Run(name, func(t *testing.T) {
			wantErr(t, failure(s.Commit(ctx, c.write)), c.want)
			equal(t, s.Revision(), 0)
			equal(t, s.GetAllNamespaces(), nil)
		})
	}
	equal(t, core.AsError(failure(s.Commit(ctx, write(put(docA, "a=1\nc=\\u12"))))).Line, 2)

	result := must(s.Commit(ctx, write(good, put(docB, "k=1\nk=2"))))
	equal(t, []uint64{result.Revision, s.GetConfigVersion(docA), s.GetConfigVersion(docB)}, []uint64{1, 1, 1})
	if len(result.Warnings) != 1 || !strings.HasPrefix(result.Warnings[0], docB.String()) {
		t.Fatalf("want one warning about %s, got %q", docB, result.Warnings)
	}
}

func TestADocumentKeepsItsFormat(t *testing.T) {
	t.Parallel()
	s := embedded(t, core.Limits{})
	must(s.Commit(ctx, write(core.Op{Kind: core.PutText, ID: docA, Text: "{}", Format: "JSON"})))
	wantErr(t, failure(s.Commit(ctx, write(put(docA, "k=1")))), core.ErrBadContent)
	checkedBeforeTheChange := core.Op{Kind: core.PutText, ID: docA, Text: "k=1", CheckedAs: format.Properties}
	wantErr(t, errOf(s.commit(write(checkedBeforeTheChange))[0]), core.ErrBadContent)
	s.do(remove(docA))
	s.do(put(docA, "k=1"))
	equal(t, s.document(docA).Format, format.Properties)
}

func TestConditions(t *testing.T) {
	t.Parallel()
	absent := id("app/absent")
	for _, c := range []struct {
		doc       core.DocID
		condition core.Condition
		want      error
	}{
		{docA, core.IfVersion(3), nil},
		{docA, core.IfVersion(1), core.ErrVersionMismatch},
		{docA, core.IfVersion(0), core.ErrVersionMismatch},
		{docA, core.IfVersion(core.AnyVersion), nil},
		{docA, core.Condition{Match: []uint64{1, 3}}, nil},
		{docA, core.Condition{NoneMatch: []uint64{1}}, nil},
		{docA, core.Condition{NoneMatch: []uint64{1, 3}}, core.ErrVersionMismatch},
		{docB, core.IfVersion(0), nil},
		{docB, core.IfVersion(1), core.ErrVersionMismatch},
		{docB, core.IfVersion(2), core.ErrVersionMismatch},
		{absent, core.IfVersion(0), nil},
		{absent, core.IfVersion(core.AnyVersion), core.ErrVersionMismatch},
	} {
		t.Run(fmt.Sprint(c.doc.DataID, c.condition), func(t *testing.T) {
			s := replica(t, ristretto.Provider, core.Limits{})
			s.populate()
			wantErr(t, errOf(s.commit(write(core.Op{Kind: core.PutText, ID: c.doc, If: c.condition}))[0]), c.want)
		})
	}
}

func TestIdempotency(t *testing.T) {
	t.Parallel()
	s := replica(t, leveldb.Provider, core.Limits{})
	keyed := func(caller, key, text string) core.Write {
		return core.Write{Ops: []core.Op{put(docA, text)}, Once: core.NewIdempotency(caller, key, text)}
	}
	first := keyed("ann", "key", "k=1")
	outcomes := s.commit(first, first, keyed("ann", "key", "k=2"), keyed("bob", "key", "k=1"), keyed("an", "nkey", "k=3"))
	wantErr(t, errOf(outcomes[2]), core.ErrKeyReused)
	equal(t, []uint64{outcomes[0].Revision, outcomes[1].Revision, outcomes[3].Revision, outcomes[4].Revision}, []uint64{1, 1, 2, 3})

	wantErr(t, s.reopen(), nil)
	restored := replica(t, ristretto.Provider, core.Limits{})
	wantErr(t, restored.restore(s.snapshot()), nil)
	for _, s := range []*store{s, restored} {
		s.now = epoch.Add(10 * time.Minute)
		equal(t, s.commit(first)[0].Revision, 1)
		wantErr(t, errOf(s.commit(keyed("ann", "key", "k=2"))[0]), core.ErrKeyReused)
		equal(t, describe(s.document(docA)), "3:k=3")

		s.now = s.now.Add(time.Millisecond)
		equal(t, s.commit(first)[0].Revision, 4)
		equal(t, s.commit(first)[0].Revision, 4)
		s.Read(func(v core.State) { equal(t, v.Applied(keyed("bob", "key", "k=1").Once), 0) })
	}

	refused := core.Write{Ops: []core.Op{remove(docB)}, Once: core.NewIdempotency("ann", "other", "remove")}
	wantErr(t, errOf(s.commit(refused)[0]), core.ErrNotFound)
	s.do(put(docB, ""))
	equal(t, s.commit(refused)[0].Revision, 6)
}
