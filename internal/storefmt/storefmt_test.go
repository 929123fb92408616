package storefmt_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/internal/errkind"
	"github.com/keelson-config/keelson/internal/storefmt"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

// wantErr with a nil want asks for success.
func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func TestASpliceIsSmallestAndCanBeUndone(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 300)
	for _, c := range []struct {
		from, to string
		want     storefmt.Splice
	}{
		{"", "new", storefmt.Splice{Insert: "new"}},
		{"same", "same", storefmt.Splice{At: 4}},
		{"aaa", "aa", storefmt.Splice{At: 2, Remove: 1}},
		{long + "1" + long, long + "22" + long, storefmt.Splice{At: 300, Remove: 1, Insert: "22"}},
		{"北", "南", storefmt.Splice{At: 1, Remove: 1, Insert: "\x8d"}},
	} {
		splice := storefmt.SpliceBetween(c.from, c.to)
		equal(t, splice, c.want)
		text, undo, err := splice.Apply(c.from)
		wantErr(t, err, nil)
		equal(t, text, c.to)
		text, _, err = undo.Apply(text)
		wantErr(t, err, nil)
		equal(t, text, c.from)
	}
}

func TestASpliceOutsideItsTextIsDamage(t *testing.T) {
	t.Parallel()
	for _, splice := range []storefmt.Splice{{At: -1}, {Remove: -1}, {At: 4}, {At: 2, Remove: 2}} {
		_, _, err := splice.Apply("abc")
		wantErr(t, err, errkind.Corrupt)
	}
}

func TestAnEntryIsReadWholeOrRefused(t *testing.T) {
	t.Parallel()
	written := storefmt.Entry{Base: 7, History: 3, Commits: []storefmt.Commit{{
		Edits: []storefmt.Edit{{Namespace: "app", DataID: "a", Splice: storefmt.Splice{Insert: "\x8d"}}},
	}}}
	data := written.Encode(2)
	var read storefmt.Entry
	version, err := read.Decode(data)
	wantErr(t, err, nil)
	equal(t, version, 2)
	equal(t, read, written)

	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":         {nil, errkind.Corrupt},
		"no version":    {written.Encode(0), errkind.Corrupt},
		"cut short":     {data[:len(data)-1], errkind.Corrupt},
		"later version": {written.Encode(storefmt.MaxClusterVersion + 1), errkind.NewerFormat},
		"unknown field": {[]byte{1, 0xa1, 23, 0}, errkind.NewerFormat},
	} {
		if _, err := new(storefmt.Entry).Decode(c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: got the error %v, want %v", name, err, c.want)
		}
	}
}

func TestAHeadChecksItsOwnBytes(t *testing.T) {
	t.Parallel()
	written := storefmt.Head{Owner: "node", Index: 9, Revision: 5, Floor: 2, Version: 2}
	row := written.Encode()
	var read storefmt.Head
	wantErr(t, read.Decode(row), nil)
	equal(t, read, written)
	for i := range row {
		damaged := slices.Clone(row)
		damaged[i] ^= 2
		wantErr(t, read.Decode(damaged), errkind.Corrupt)
	}
}

func TestHistoryKeysSortByVersion(t *testing.T) {
	t.Parallel()
	key := storefmt.HistoryKey("app", "a.yaml", 256)
	equal(t, bytes.Compare(storefmt.HistoryKey("app", "a.yaml", 255), key), -1)
	namespace, dataID, version, ok := storefmt.SplitHistoryKey(key)
	equal(t, []any{namespace, dataID, version, ok}, []any{"app", "a.yaml", uint64(256), true})
	_, _, _, ok = storefmt.SplitHistoryKey(key[:9])
	equal(t, ok, false)
}

func TestARecordIsDecodedOnce(t *testing.T) {
	t.Parallel()
	calls := 0
	decode := func(value []byte) *string {
		calls++
		return new(string(value))
	}
	record := &storefmt.Record{Value: []byte("editor")}
	equal(t, *storefmt.Decoded(record, decode), "editor")
	equal(t, *storefmt.Decoded(record, decode), "editor")
	equal(t, storefmt.Decoded(nil, decode), nil)
	equal(t, calls, 1)
}

func TestAStoredSnapshotIsReadAndWrittenAgain(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/version2.snapshot")
	wantErr(t, err, nil)
	info, err := storefmt.InspectSnapshot(bytes.NewReader(stored))
	wantErr(t, err, nil)
	equal(t, info, storefmt.SnapshotInfo{Index: 6, Revision: 1767229200000000, Documents: 1})

	type row struct {
		bucket     string
		key, value []byte
	}
	read := func(snapshot []byte) (head storefmt.Head, rows []row) {
		reader, err := storefmt.OpenSnapshot(bytes.NewReader(snapshot))
		wantErr(t, err, nil)
		head, err = reader.ReadRows(func(bucket string, key, value []byte) error {
			rows = append(rows, row{bucket, key, value})
			return nil
		})
		wantErr(t, err, nil)
		return head, rows
	}
	head, rows := read(stored)
	equal(t, head.Version, 2)
	write := func(to io.Writer, rows []row) error {
		return storefmt.WriteSnapshot(to, &head, func(write storefmt.RowFunc) error {
			for _, row := range rows {
				wantErr(t, write(row.bucket, row.key, row.value), nil)
			}
			return nil
		})
	}
	var written bytes.Buffer
	wantErr(t, write(&written, rows), nil)
	headAgain, rowsAgain := read(written.Bytes())
	equal(t, headAgain, head)
	equal(t, rowsAgain, rows)

	written.Reset()
	wantErr(t, write(&written, rows[1:]), storefmt.ErrChecksum)
	equal(t, storefmt.IsSnapshot(bytes.NewReader(written.Bytes())), true)
	_, err = storefmt.InspectSnapshot(&written)
	wantErr(t, err, errkind.Corrupt)
	equal(t, storefmt.IsSnapshot(strings.NewReader("some other kind of file")), false)
}
