package plugins

import (
	"errors"
	"math"
	"testing"

	"github.com/keelson-config/keelson/plugins/enginepb"
)

func TestMalformedBatchesAreRefused(t *testing.T) {
	t.Parallel()
	for flaw, spoil := range map[string]func(*enginepb.WriteRequest){
		"short column":   func(r *enginepb.WriteRequest) { r.ValueSizes = nil },
		"unknown bucket": func(r *enginepb.WriteRequest) { r.BucketIndexes[0] = 1 },
		"short data":     func(r *enginepb.WriteRequest) { r.Data = r.Data[:1] },
		"huge key":       func(r *enginepb.WriteRequest) { r.KeySizes[0] = math.MaxUint32 },
	} {
		request := &enginepb.WriteRequest{
			Buckets: []string{"b"}, BucketIndexes: []uint32{0}, KeySizes: []uint32{1}, ValueSizes: []int32{1}, Data: []byte("kv"),
		}
		if _, err := appendMutations(nil, request); err != nil {
			t.Fatal(err)
		}
		spoil(request)
		if _, err := appendMutations(nil, request); !errors.Is(err, errMalformedBatch) {
			t.Errorf("%s: got %v", flaw, err)
		}
	}
}
