package plugins

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/plugins/enginepb"
)

const (
	// A WriteRequest ends with the mutation that takes it past either limit.
	maxPartBytes     = 256 << 10
	maxPartMutations = 4096

	// deletion in place of a value's size marks a mutation that deletes its key.
	deletion = -1
)

// batchEncoder reuses one request, which gRPC has copied by the time Send returns.
type batchEncoder struct {
	request       enginepb.WriteRequest
	bucketIndexes map[string]uint32
}

// next encodes the first part of a batch, and returns the mutations that are left.
func (e *batchEncoder) next(batch []core.Mutation) (*enginepb.WriteRequest, []core.Mutation) {
	r := &e.request
	r.Buckets, r.BucketIndexes, r.Data = r.Buckets[:0], r.BucketIndexes[:0], r.Data[:0]
	r.KeySizes, r.ValueSizes = r.KeySizes[:0], r.ValueSizes[:0]
	clear(e.bucketIndexes)

	for len(batch) > 0 && len(r.Data) < maxPartBytes && len(r.KeySizes) < maxPartMutations {
		mutation := &batch[0]
		batch = batch[1:]
		r.BucketIndexes = append(r.BucketIndexes, e.indexOf(mutation.Bucket))
		r.KeySizes = append(r.KeySizes, uint32(len(mutation.Key)))
		r.Data = append(r.Data, mutation.Key...)
		if mutation.Delete {
			r.ValueSizes = append(r.ValueSizes, deletion)
		} else {
			r.ValueSizes = append(r.ValueSizes, int32(len(mutation.Value)))
			r.Data = append(r.Data, mutation.Value...)
		}
	}
	r.More = len(batch) > 0
	return r, batch
}

func (e *batchEncoder) indexOf(bucket string) uint32 {
	index, seen := e.bucketIndexes[bucket]
	if !seen {
		index = uint32(len(e.request.Buckets))
		e.bucketIndexes[bucket] = index
		e.request.Buckets = append(e.request.Buckets, bucket)
	}
	return index
}

// trim frees a buffer that has grown to hold a large value.
func (e *batchEncoder) trim() {
	if cap(e.request.Data) > 2*maxPartBytes {
		e.request.Data = nil
	}
}

var errMalformedBatch = core.Errorf(core.ErrInvalid, "the columns of a WriteRequest do not agree")

// appendMutations decodes a request. The mutations point into its data.
func appendMutations(batch []core.Mutation, r *enginepb.WriteRequest) ([]core.Mutation, error) {
	if len(r.KeySizes) != len(r.BucketIndexes) || len(r.ValueSizes) != len(r.BucketIndexes) {
		return nil, errMalformedBatch
	}
	data := r.Data
	for i, bucket := range r.BucketIndexes {
		keyEnd := int64(r.KeySizes[i])
		valueEnd := keyEnd + int64(max(r.ValueSizes[i], 0))
		if int64(bucket) >= int64(len(r.Buckets)) || valueEnd > int64(len(data)) {
			return nil, errMalformedBatch
		}
		batch = append(batch, core.Mutation{
			Bucket: r.Buckets[bucket],
			Key:    data[:keyEnd:keyEnd],
			Value:  data[keyEnd:valueEnd:valueEnd],
			Delete: r.ValueSizes[i] == deletion,
		})
		data = data[valueEnd:]
	}
	return batch, nil
}
