package kernel

import (
	"math"
	"math/bits"
)

// MaxFineNorm bounds the Euclidean norm of a row of fine codes, which are
// coordinates quantized to 16 bits. Its square is below 2³¹, so by Cauchy–Schwarz
// a dot product, and every part of one, fits in 32 bits.
const MaxFineNorm = 46_340

// LongRow is the dimension from which [FineDots] waits on the caches, and gains from
// pairs that are ordered by B.
const LongRow = 256

// Pair names row A of a left operand and row B of a right one.
type Pair struct{ A, B uint16 }

// TakeLowestBits moves the lowest bit of each hit to pairs, and returns the hits that have
// more. Most have one bit and a few have several, which no branch predictor can follow.
func TakeLowestBits(pairs []Pair, hits []Hit) []Hit {
	pairs = pairs[:len(hits)]
	kept, done := takeLowestBitsVector(pairs, hits)
	if done {
		return hits[:kept]
	}
	for i, h := range hits {
		bit := uint16(bits.TrailingZeros64(h.Bits))
		pairs[i] = Pair{h.First.A + bit/Group, h.First.B + bit%Group}
		h.Bits &= h.Bits - 1
		hits[kept] = h
		kept += int((h.Bits | -h.Bits) >> 63)
	}
	return hits[:kept]
}

// FineLen returns the number of fine codes in a row of dim coordinates, which is
// padded with zeros to whole cache lines.
func FineLen(dim int) int { return (dim + 31) &^ 31 }

// FineDots sets dots[i] to the dot product of the rows of fine codes that pairs[i]
// names. The caller guarantees that they lie inside left and right.
func FineDots(dots []int32, left, right []int16, dim int, pairs []Pair) {
	dots, n := dots[:len(pairs)], FineLen(dim)
	for i := fineDotsVector(dots, left, right, n, pairs); i < len(pairs); i++ {
		p := pairs[i]
		var sum int32
		y := right[int(p.B)*n:][:dim]
		for k, v := range left[int(p.A)*n:][:dim] {
			sum += int32(v) * int32(y[k])
		}
		dots[i] = sum
	}
}

// FineBounds relates a row's fine codes to the row.
type FineBounds struct {
	Inverse float64 // of the codes' scale
	Margin  float64 // this row's share of the error in a dot product of codes
}

// Settle compares the excess of each pair, dots[i] − threshold·(Inverse·Inverse), with
// the sum of its margins. It lists in above the pairs whose excess is greater, and in
// near those whose excess is no greater in magnitude, and returns their numbers. Both
// lists need room for all the pairs, which the caller guarantees to lie inside left
// and right.
func Settle(above, near, pairs []Pair, dots []int32, left, right []FineBounds, threshold float64) (aboves, nears int) {
	above, near, dots = above[:len(pairs)], near[:len(pairs)], dots[:len(pairs)]
	done, aboves, nears := settleVector(above, near, pairs, dots, left, right, threshold)
	for i := done; i < len(pairs); i++ {
		p := pairs[i]
		x, y := left[p.A], right[p.B]
		excess, margin := float64(dots[i])-float64(threshold*(x.Inverse*y.Inverse)), x.Margin+y.Margin
		if above[aboves] = p; excess > margin {
			aboves++
		}
		if math.Abs(excess) <= margin {
			near[nears] = p
			nears++
		}
	}
	return aboves, nears
}
