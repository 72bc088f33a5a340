package graph

import (
	"math"
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// coding is a form of the 8-bit codes, with its filter. A join keeps to one, and none
// leaves the process.
type coding interface {
	Len() int
	LeftBytes() int
	RightBytes() int
	Pack(left, right []byte, i int, codes []int8)

	// scale returns the least scale at which a mixed row of Len values may be quantized.
	scale(mixed []float64) float64

	// filter lists the hits of consecutive left groups with one right group. They include
	// every pair whose codes have a dot product of at least its block's entry in s.least.
	filter(s *sweep, hits []kernel.Hit, first kernel.Pair, left, right []byte) int
}

// newCoding returns the faster coding for the tier in use, or nil beyond maxCodedDim.
func newCoding(dim int) coding {
	switch {
	case dim > maxCodedDim:
		return nil
	case kernel.WideIsFast():
		return wideCoding{kernel.WideLayout{Steps: (dim + kernel.Step - 1) / kernel.Step}}
	default:
		return chunkedCoding{codeLayout(dim)}
	}
}

// codeScale returns the least scale at which a magnitude rounds to at most MaxCode.
func codeScale(largest float64) float64 { return max(minScale, largest/(kernel.MaxCode+0.49)) }

// clamped rounds a bound towards zero, and into the range from −most−1 to most. If an
// integer in that range reaches the bound, it reaches the result. NaN gives the lowest.
func clamped[Cut int16 | int32](bound float64, most Cut) Cut {
	switch {
	case bound >= float64(most):
		return most
	case bound > float64(-most-1):
		return Cut(bound)
	default:
		return -most - 1
	}
}

// wideCoding sums in 32 bits.
type wideCoding struct{ kernel.WideLayout }

func (wideCoding) scale(mixed []float64) float64 {
	largest, _ := kernel.Extent(mixed)
	return codeScale(largest)
}

func (c wideCoding) filter(s *sweep, hits []kernel.Hit, first kernel.Pair, left, right []byte) int {
	s.wideCuts = resized(s.wideCuts, len(s.least))
	for block, least := range s.least {
		s.wideCuts[block] = clamped[int32](least, kernel.MaxWideCut-1)
	}
	return c.Filter(hits, first, left, right, s.wideCuts)
}

// chunkedCoding sums in 16 bits, a chunk at a time.
type chunkedCoding struct{ kernel.Layout }

// codeLayout splits a row into chunks, or into none beyond maxCodedDim.
// The norm of a chunk's codes is bounded, so shorter chunks allow finer codes and
// a narrower margin, but each costs the filter a few instructions.
func codeLayout(dim int) kernel.Layout {
	const longestAlone, longest = 128, 64
	if dim > maxCodedDim {
		return kernel.Layout{}
	}
	chunks := 1
	if dim > longestAlone {
		chunks = (dim + longest - 1) / longest
	}
	steps := (dim + kernel.Step - 1) / kernel.Step
	return kernel.Layout{Chunks: chunks, ChunkLen: (steps + chunks - 1) / chunks * kernel.Step}
}

func (c chunkedCoding) scale(mixed []float64) float64 {
	var largestCode, largestStep, largestChunk float64
	for chunk := range slices.Chunk(mixed, c.ChunkLen) {
		code, step, squares := peaks(chunk)
		largestCode, largestStep, largestChunk = max(largestCode, code), max(largestStep, step), max(largestChunk, squares)
	}
	scale := leastScale(codeScale(largestCode), math.Sqrt(largestStep), kernel.MaxStepNorm, kernel.Step)
	return leastScale(scale, math.Sqrt(largestChunk), kernel.MaxChunkNorm, c.ChunkLen)
}

// peaks returns the largest magnitude in x, the largest square norm of a step, and the
// square norm of all. Magnitudes are ordered as their bits are.
func peaks(x []float64) (largest, step, total float64) {
	var largestBits, stepBits uint64
	for ; len(x) >= kernel.Step; x = x[kernel.Step:] {
		squares := x[0]*x[0] + x[1]*x[1] + (x[2]*x[2] + x[3]*x[3])
		total, stepBits = total+squares, max(stepBits, math.Float64bits(squares))
		largestBits = max(largestBits, max(math.Float64bits(x[0])<<1, math.Float64bits(x[1])<<1,
			math.Float64bits(x[2])<<1, math.Float64bits(x[3])<<1))
	}
	return math.Float64frombits(largestBits >> 1), math.Float64frombits(stepBits), total
}

// filter allows for the kernel's total S, which takes the floor of each of C chunks' sums
// over 2ʰ, so that 2ʰ·S ≥ ⟨q,q′⟩ − C·(2ʰ−1).
func (c chunkedCoding) filter(s *sweep, hits []kernel.Hit, first kernel.Pair, left, right []byte) int {
	unit := 1 << c.Shift()
	lost, perUnit := float64(c.Chunks*(unit-1)), 1/float64(unit)
	s.cuts = resized(s.cuts, len(s.least))
	for block, least := range s.least {
		s.cuts[block] = clamped[int16]((least-lost)*perUnit, math.MaxInt16)
	}
	n := c.Filter(hits, first, left, right, s.cuts, s.recentHits < s.recentBlocks)
	s.recentHits, s.recentBlocks = s.recentHits*7/8+8*n, s.recentBlocks*7/8+8*len(s.cuts)
	return n
}
