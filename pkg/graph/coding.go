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

	// scale returns the least scale at which a mixed row of Len values may be quantized, and
	// the mean spacing of the values that its codes could then stand for.
	scale(mixed []float64) (least, spacing float64)

	// pack quantizes inverse·mixed as row i of a group, and returns the norm of the error.
	pack(left, right []byte, i int, mixed []float64, inverse float64, scratch []int8) float64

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

func (wideCoding) scale(mixed []float64) (least, spacing float64) {
	largest, _ := kernel.Extent(mixed)
	return codeScale(largest), codeScale(largest)
}

func (c wideCoding) pack(left, right []byte, i int, mixed []float64, inverse float64, codes []int8) float64 {
	errorNorm := kernel.Quantize(codes, mixed, inverse)
	c.Pack(left, right, i, codes)
	return errorNorm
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

// longestChunk bounds the length of each of several chunks.
const longestChunk = 64

// codeLayout splits a row into chunks, or into none beyond maxCodedDim.
// The norm of a chunk's codes is bounded, so shorter chunks allow finer codes and
// a narrower margin, but each costs the filter a few instructions.
func codeLayout(dim int) kernel.Layout {
	const longestAlone = 128
	if dim > maxCodedDim {
		return kernel.Layout{}
	}
	chunks := 1
	if dim > longestAlone {
		chunks = (dim + longestChunk - 1) / longestChunk
	}
	steps := (dim + kernel.Step - 1) / kernel.Step
	return kernel.Layout{Chunks: chunks, ChunkLen: (steps + chunks - 1) / chunks * kernel.Step}
}

func (c chunkedCoding) scale(mixed []float64) (least, spacing float64) {
	for chunk := range slices.Chunk(mixed, c.ChunkLen) {
		scale := chunkScale(chunk)
		least, spacing = max(least, scale), spacing+scale
	}
	if c.Chunks > 1 {
		least *= float64(c.Unit()) / float64(c.Unit()-1) // for the largest gain
	}
	return least, spacing / float64(c.Chunks)
}

// pack gives each of several chunks the least gain at which its codes keep their bounds.
func (c chunkedCoding) pack(left, right []byte, i int, mixed []float64, inverse float64, codes []int8) float64 {
	if c.Chunks == 1 {
		errorNorm := kernel.Quantize(codes, mixed, inverse)
		c.Pack(left, right, i, codes, nil)
		return errorNorm
	}
	var gains [maxCodedDim / longestChunk]int16
	unit, squares := float64(c.Unit()), 0.0
	for k := range c.Chunks {
		chunk := mixed[k*c.ChunkLen:][:c.ChunkLen]
		gain := min(math.Ceil(chunkScale(chunk)*inverse*unit), unit-1)
		errorNorm := gain / unit * kernel.Quantize(codes[k*c.ChunkLen:], chunk, inverse*unit/gain)
		gains[k], squares = int16(gain), squares+errorNorm*errorNorm
	}
	c.Pack(left, right, i, codes, gains[:])
	return math.Sqrt(squares)
}

// chunkScale returns the least scale at which a chunk may be quantized.
func chunkScale(chunk []float64) float64 {
	code, step, squares := peaks(chunk)
	scale := leastScale(codeScale(code), math.Sqrt(step), kernel.MaxStepNorm, kernel.Step)
	return leastScale(scale, math.Sqrt(squares), kernel.MaxChunkNorm, len(chunk))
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

func (c chunkedCoding) filter(s *sweep, hits []kernel.Hit, first kernel.Pair, left, right []byte) int {
	lost, perUnit := c.Rounding(), 1/float64(int(1)<<c.Shift())
	s.cuts = resized(s.cuts, len(s.least))
	for block, least := range s.least {
		s.cuts[block] = clamped[int16]((least-lost)*perUnit, math.MaxInt16)
	}
	n := c.Filter(hits, first, left, right, s.cuts, s.recentHits < s.recentBlocks)
	s.recentHits, s.recentBlocks = s.recentHits*7/8+8*n, s.recentBlocks*7/8+8*len(s.cuts)
	return n
}
