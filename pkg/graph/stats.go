package graph

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/geospec/geospec/internal/raw"
)

// Stats describes a set of rows. Those of disjoint sets merge, in any order,
// into the same value.
type Stats struct {
	Rows      int
	Entries   int64 // off the diagonal, so each edge counts twice
	SelfLoops int64
	Isolated  int64 // rows with no entry off the diagonal

	MinDegree, MaxDegree int     // neighbours, not counting a self-loop
	MaxRowSum            float64 // of magnitudes, which bounds the matrix's norm
	Weighted, Negative   bool    // some weight is not 1; some weight is below 0

	// Hash is the sum of the SHA-256 hashes of the rows that have entries,
	// taken in four 64-bit lanes.
	Hash [4]uint64
}

// Describe returns the statistics of the rows.
func Describe(c CSR) Stats {
	var total Stats
	var message []byte
	for i := range c.Len() {
		cols, weights := c.Row(i)
		row := Stats{Rows: 1, Entries: int64(len(cols)), MaxRowSum: float64(len(cols))}
		if _, loop := slices.BinarySearch(cols, uint32(c.First+i)); loop {
			row.SelfLoops = 1
			row.Entries--
		}
		if row.Entries == 0 {
			row.Isolated = 1
		}
		row.MinDegree, row.MaxDegree = int(row.Entries), int(row.Entries)
		if weights != nil {
			row.MaxRowSum = 0
			for _, w := range weights {
				row.MaxRowSum += math.Abs(w)
				row.Weighted = row.Weighted || w != 1
				row.Negative = row.Negative || w < 0
			}
		}
		if len(cols) > 0 {
			message = binary.LittleEndian.AppendUint32(message[:0], uint32(c.First+i))
			message = binary.LittleEndian.AppendUint32(message, uint32(len(cols)))
			message = append(message, raw.Bytes(cols)...)
			if row.Weighted {
				message = append(message, raw.Bytes(weights)...)
			}
			sum := sha256.Sum256(message)
			copy(raw.Bytes(row.Hash[:]), sum[:])
		}
		total.Merge(row)
	}
	return total
}

// Merge adds the statistics of other rows.
func (s *Stats) Merge(other Stats) {
	if s.Rows == 0 || other.Rows > 0 && other.MinDegree < s.MinDegree {
		s.MinDegree = other.MinDegree
	}
	s.Rows += other.Rows
	s.Entries += other.Entries
	s.SelfLoops += other.SelfLoops
	s.Isolated += other.Isolated
	s.MaxDegree = max(s.MaxDegree, other.MaxDegree)
	s.MaxRowSum = max(s.MaxRowSum, other.MaxRowSum)
	s.Weighted = s.Weighted || other.Weighted
	s.Negative = s.Negative || other.Negative
	for i := range s.Hash {
		s.Hash[i] += other.Hash[i]
	}
}

// Digest identifies a matrix by the statistics of all its rows. It does not
// depend on the file format, the shards or the workers.
func (s *Stats) Digest() string {
	message := binary.LittleEndian.AppendUint64(nil, uint64(s.Rows))
	sum := sha256.Sum256(append(message, raw.Bytes(s.Hash[:])...))
	return hex.EncodeToString(sum[:])
}
