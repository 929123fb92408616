package core

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/keelson-config/keelson/internal/storefmt"
)

const (
	// receiptLifetime is how long a retry is recognised, by the leaders' clocks.
	receiptLifetime = 10 * time.Minute
	// maxReceipts bounds the memory that idempotency keys can take.
	maxReceipts = 4_000_000
	// expiriesPerEntry limits how many receipts one entry deletes, so that the first write after a
	// quiet time does not pay for a whole earlier burst.
	expiriesPerEntry = 4096
)

// Idempotency ties a write to a key that its caller chose. NewIdempotency makes one.
type Idempotency = storefmt.Idempotency

// NewIdempotency hashes a caller's key, and the parts that tell its request from any other.
func NewIdempotency(caller, key string, request ...string) *Idempotency {
	return &Idempotency{Key: hashParts(caller, key), Request: hashParts(request...)}
}

func hashParts(parts ...string) [16]byte {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return [16]byte(hash.Sum(nil))
}

func expired(r *storefmt.Receipt, nowMilli int64) bool {
	return nowMilli-r.UnixMilli > receiptLifetime.Milliseconds()
}

// receipts is a queue, oldest first, that can also be searched by key.
type receipts struct {
	queue []*storefmt.Receipt
	byKey map[[16]byte]*storefmt.Receipt
}

func (r *receipts) add(added *storefmt.Receipt) {
	if r.byKey == nil {
		r.byKey = map[[16]byte]*storefmt.Receipt{}
	}
	r.queue = append(r.queue, added)
	r.byKey[added.Once.Key] = added
}

// due returns the expired receipts that the next entry should delete, oldest first.
func (r *receipts) due(nowMilli int64) []*storefmt.Receipt {
	count := 0
	for count < min(len(r.queue), expiriesPerEntry) && expired(r.queue[count], nowMilli) {
		count++
	}
	return r.queue[:count]
}

func (r *receipts) dropOldest(count int) {
	for _, dropped := range r.queue[:count] {
		if r.byKey[dropped.Once.Key] == dropped {
			delete(r.byKey, dropped.Once.Key)
		}
	}
	clear(r.queue[:count])
	r.queue = r.queue[count:]
}
