package enginetest

// An engine can break these rules during other checks than their own.
const (
	scanRule = "An iterator shows the bucket as it was when Scan returned, and does not hold up writes. " +
		"Take the snapshot in Scan, not at the first Next."
	reopenRule = "Close keeps what was written, and the provider can open it again in the same process. " +
		"An engine that starts empty instead must set Traits.Volatile, and no other may."
)

// Checks returns the whole suite, simplest check first.
func Checks() []Check {
	return []Check{
		{
			Name: "empty", run: checkEmpty,
			Rule: "A bucket that was never written is empty: Get returns core.ErrNotFound and Scan finds nothing. " +
				"Deleting an absent key, and an empty batch, succeed.",
		},
		{
			Name: "read-write", run: checkReadWrite,
			Rule: "Once Write has returned, Get and Scan show all that it set, replaced and deleted.",
		},
		{
			Name: "order", run: checkOrder,
			Rule: "Keys are arbitrary bytes, and Scan returns them in ascending order of unsigned bytes, a prefix " +
				"first. Do not store them as text or compare them under a collation.",
		},
		{
			Name: "ranges", run: checkRanges,
			Rule: "Scan returns the keys k with from <= k < to. An empty bound leaves that end open, and a range " +
				"that ends before it starts is empty.",
		},
		{
			Name: "empty-values", run: checkEmptyValues,
			Rule: "An empty value is a value: it is neither a deletion nor NULL.",
		},
		{
			Name: "large-values", run: checkLargeValues,
			Rule: "A value may have core.MaxValueSize bytes, and a batch several such values. Never refuse a write " +
				"for lack of Traits.Capacity: the manager does that, before it replicates.",
		},
		{
			Name: "long-batches", run: checkLongBatches,
			Rule: "A batch may hold many thousands of mutations, and a scan return as many pairs.",
		},
		{
			Name: "bucket-isolation", run: checkBucketIsolation,
			Rule: "Buckets share nothing. A name is up to 255 bytes of any UTF-8 but NUL, and compares as bytes. If " +
				"you join name and key, put a NUL between them.",
		},
		{
			Name: "many-buckets", run: checkManyBuckets,
			Rule: "One batch may bring hundreds of new buckets, as restoring a snapshot does.",
		},
		{
			Name: "batch-order", run: checkBatchOrder,
			Rule: "A batch applies in order: of several mutations of one key, the last decides.",
		},
		{
			Name: "batch-atomicity", run: checkBatchAtomicity,
			Rule: "Readers see all of a batch or none of it, across buckets too. Use one transaction or native batch " +
				"for each Write.",
		},
		{
			Name: "cancelled-write", run: checkCancelledWrite,
			Rule: "A Write whose context has ended may succeed or fail, but applies all of its batch or none, and " +
				"leaves the engine usable.",
		},
		{
			Name: "scan-isolation", run: checkScanIsolation,
			Rule: scanRule,
		},
		{
			Name: "ownership", run: checkOwnership,
			Rule: "An engine neither keeps nor changes a slice that it is given, and the caller owns what Get " +
				"returns, for good. Copy them, above all out of a store's cache or mapped file.",
		},
		{
			Name: "concurrency", run: checkConcurrency,
			Rule: "Get and Scan are called from many goroutines, also during Write and Sync, and see every Write " +
				"that returned before they began.",
		},
		{
			Name: "reopen", run: checkReopen,
			Rule: reopenRule,
		},
		{
			Name: "destroy", run: checkDestroy,
			Rule: "After Destroy, an engine opened with the same settings is empty.",
		},
		{
			Name: "separate-copies", run: checkSeparateCopies,
			Rule: "Engines opened in different folders share nothing, even with one URL. A database engine keeps its " +
				"rows under the name in EngineConfig.Copy.",
		},
		{
			Name: "unknown-option", run: checkUnknownOption,
			Rule: "Open refuses an option that it does not know, and names it, so that a typo is not ignored.",
		},
		{
			Name: "model", run: checkModel,
			Rule: "After any sequence of operations, the engine holds what a map given the same sequence holds.",
		},
		{
			Name: "crash", run: checkCrash,
			Rule: "After kill -9 the engine opens again. Each batch is then whole or absent, and every batch written " +
				"before a Sync returned is whole.",
		},
	}
}
