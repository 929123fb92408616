package storefmt

import (
	"hash/crc32"

	"github.com/keelson-config/keelson/internal/errkind"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrChecksum reports that an engine's rows are not the ones that were written to it.
var ErrChecksum = errkind.Errorf(errkind.Corrupt,
	"the engine's data is damaged: its rows do not add up to their checksum")

// RowSum is the size and CRC of one row. The zero RowSum stands for no row.
type RowSum struct{ Size, CRC uint32 }

// SumRow returns the RowSum of a key and its value.
func SumRow(key, value []byte) RowSum {
	return RowSum{
		Size: uint32(len(key) + len(value)),
		CRC:  crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value),
	}
}

// Checksum is the total of the sizes and CRCs of all rows but the head. Being a plain sum, it can be updated
// row by row with each batch. Each load computes it afresh, which exposes an engine that lost, kept or changed a row.
type Checksum struct {
	_     struct{} `cbor:",toarray"`
	Bytes int64
	Sum   uint64
}

// Add counts a row in.
func (c *Checksum) Add(row RowSum) { c.Bytes, c.Sum = c.Bytes+int64(row.Size), c.Sum+uint64(row.CRC) }

// Remove takes a row out.
func (c *Checksum) Remove(row RowSum) {
	c.Bytes, c.Sum = c.Bytes-int64(row.Size), c.Sum-uint64(row.CRC)
}
