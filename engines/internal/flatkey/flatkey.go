// Package flatkey keeps many buckets in one ordered key space. A stored key is
// the bucket's name, a NUL, which no name holds, and the key.
package flatkey

// Append adds the stored form of a key to dst.
func Append(dst []byte, bucket string, key []byte) []byte {
	dst = append(dst, bucket...)
	dst = append(dst, 0)
	return append(dst, key...)
}

// Join returns the stored form of a key.
func Join(bucket string, key []byte) []byte {
	return Append(make([]byte, 0, PrefixLen(bucket)+len(key)), bucket, key)
}

// PrefixLen is how many bytes stand before the key in its stored form.
func PrefixLen(bucket string) int { return len(bucket) + 1 }

// Range returns the stored keys start <= k < limit that a Scan covers. limit is never below start,
// because some stores cannot handle such a range.
func Range(bucket string, from, to []byte) (start, limit []byte) {
	start = Join(bucket, from)
	switch {
	case len(to) == 0:
		return start, append([]byte(bucket), 1)
	case string(to) < string(from):
		return start, start
	default:
		return start, Join(bucket, to)
	}
}
