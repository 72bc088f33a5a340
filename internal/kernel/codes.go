package kernel

import (
	"encoding/binary"
	"math/bits"
)

const (
	// Group is the number of rows that the join's filters take from each side.
	Group = 32

	// MaxCode bounds the magnitude of a code, a coordinate quantized to 8 bits.
	MaxCode = 90

	// MaxChunkNorm bounds the Euclidean norm of the codes in one chunk of a row.
	MaxChunkNorm = 181

	tileRows = 4 // left rows that meet the right group at once
)

// Mask has a bit for each pair of rows from two groups. Left row i and right
// row k have bit Group·i+k, counted from the low end of the first word.
type Mask [Group * Group / 64]uint64

// Layout describes rows of codes: Chunks chunks of ChunkLen codes each, where
// ChunkLen is a multiple of 4 and Chunks is at most 32,768.
//
// The sum of a chunk is exact although it is taken in 16 bits. VPMADDUBSW wants
// one unsigned operand, so left codes are stored plus MaxCode, in [0, 180]. It
// adds two products, at most 2·180·90 = 32,400 in magnitude, and so never
// saturates. Those terms are added modulo 2¹⁶ to a start of −MaxCode times the
// sum of the right codes, which cancels the offset. The result is therefore the
// true sum modulo 2¹⁶, and by Cauchy–Schwarz the true sum is at most 181² =
// 32,761 in magnitude, so the two are equal.
type Layout struct{ Chunks, ChunkLen int }

// Shift returns the least h with 2ʰ ≥ Chunks. A chunk's sum shifted right by h
// lies in [−2¹⁵⁻ʰ, 2¹⁵⁻ʰ), so the total over all chunks fits in 16 bits too.
func (l Layout) Shift() int { return bits.Len(uint(l.Chunks - 1)) }

// Len returns the number of codes in a row.
func (l Layout) Len() int { return l.Chunks * l.ChunkLen }

// LeftBytes returns the size of a group packed as a left operand.
func (l Layout) LeftBytes() int { return 2 * Group * l.Len() }

// RightBytes returns the size of a group packed as a right operand.
func (l Layout) RightBytes() int { return Group * l.Chunks * (l.ChunkLen + 2) }

// Pack stores codes as row i of one group, in both forms. They must respect
// [MaxCode] and [MaxChunkNorm].
//
// A step is two consecutive codes. The left form is ordered by tile, step and row
// of the tile, and holds each step twice because a 32-bit broadcast is a mere
// load, while a 16-bit one takes a shuffle. The right form is ordered by chunk,
// step and lane, and each chunk opens with the starting values of its sums.
func (l Layout) Pack(left, right []byte, i int, codes []int8) {
	toLeft := i/tileRows*tileRows*2*l.Len() + i%tileRows*4
	toRight := 2 * lane(i)
	for c := range l.Chunks {
		start, sum := right[toRight:], 0
		toRight += 2 * Group
		chunk := codes[c*l.ChunkLen:][:l.ChunkLen]
		for k := 0; k+1 < len(chunk); k += 2 {
			p, q := int(chunk[k]), int(chunk[k+1])
			sum += p + q
			step := uint32(p+MaxCode) | uint32(q+MaxCode)<<8
			binary.LittleEndian.PutUint32(left[toLeft:], step|step<<16)
			right[toRight], right[toRight+1] = byte(p), byte(q)
			toLeft += 4 * tileRows
			toRight += 2 * Group
		}
		binary.LittleEndian.PutUint16(start, uint16(-MaxCode*sum))
	}
}

// lane swaps the two middle quarters of a group, as VPACKSSWB will swap them back.
func lane(i int) int { return i&7 | i&8<<1 | i&16>>1 }

// Filter meets len(masks) consecutive left groups with one right group. It sets
// a pair's bit in masks[g] exactly when Σ ⌊chunk's dot product / 2^Shift⌋ over
// the chunks is at least cuts[g]. Bits of rows never packed are arbitrary.
func (l Layout) Filter(masks []Mask, left, right []byte, cuts []int16) {
	left, right, cuts = left[:len(masks)*l.LeftBytes()], right[:l.RightBytes()], cuts[:len(masks)]
	if l.filterVector(masks, left, right, cuts) {
		return
	}
	tileBytes := 2 * tileRows * l.Len()
	for g, cut := range cuts {
		masks[g] = Mask{}
		for i := 0; i < Group; i += tileRows {
			tile := left[g*l.LeftBytes()+i/tileRows*tileBytes:][:tileBytes]
			for k := 0; k < Group; k += 4 {
				for t, total := range l.tileTotals(tile, right[2*lane(k):]) {
					if total >= cut {
						bit := (i+t/4)*Group + k + t%4
						masks[g][bit/64] |= 1 << (bit % 64)
					}
				}
			}
		}
	}
}

// tileTotals returns the totals of a left tile against the first four lanes of
// right, row by row.
//
// Four numbers v₀…v₃ travel as the one integer Σ vₖ·2¹⁶ᵏ, so that a multiply
// serves four lanes. The map is linear modulo 2⁶⁴, and a chunk's sums fit in 16
// bits, so after adding 2¹⁵ to each they can be read off with no borrow.
func (l Layout) tileTotals(tile, right []byte) (totals [4 * tileRows]int16) {
	const ones = 0x0001_0001_0001_0001
	shift, at := l.Shift(), 0
	for range l.Chunks {
		var s0, s1, s2, s3, offset uint64
		at += 2 * Group
		for range l.ChunkLen / 2 {
			w := binary.LittleEndian.Uint64(right[at:]) ^ 0x8080*ones
			p, q := w&(0xff*ones)-0x80*ones, w>>8&(0xff*ones)-0x80*ones
			u := (*[4 * tileRows]byte)(tile)
			s0 += uint64(u[0])*p + uint64(u[1])*q
			s1 += uint64(u[4])*p + uint64(u[5])*q
			s2 += uint64(u[8])*p + uint64(u[9])*q
			s3 += uint64(u[12])*p + uint64(u[13])*q
			offset += p + q
			tile, at = tile[len(u):], at+2*Group
		}
		for i, s := range [tileRows]uint64{s0, s1, s2, s3} {
			s = (s - MaxCode*offset + 0x8000*ones) ^ 0x8000*ones
			for k := range 4 {
				totals[4*i+k] += int16(s>>(16*k)) >> shift
			}
		}
	}
	return totals
}
