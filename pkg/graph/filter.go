package graph

import (
	"math"
	"math/bits"

	"github.com/geospec/geospec/internal/kernel"
)

const (
	blockPairs = kernel.Group * kernel.Group

	// codeRest is the number of groups that go straight to the float32 filter
	// after one for which the 8-bit filter was of little use.
	codeRest = 7
)

// filter fills s.hits with a superset of the pairs that group g of b makes with a.
// A block goes through the 8-bit filter, and through the float32 filter as well
// if that is cheaper than rechecking what the first one passed. The choice
// changes only the time.
func (s *sweep) filter(g int) {
	blocks := s.blocksInReach(g)
	s.masks = resized(s.masks, blocks)
	s.floats = s.floats[:0]
	coded := s.layout.Chunks > 0 && s.rest == 0
	if coded {
		s.filterCodes(g)
	} else if s.rest > 0 {
		s.rest--
	}

	hits := resized(s.hits, blocks*len(kernel.Mask{}))
	n, crowded, limit := 0, 0, crowdLimit(s.dim)
	for block := range blocks {
		if coded {
			words := s.collect(hits[n:], block, g)
			if words < len(kernel.Mask{})/2 || countBits(hits[n:n+words]) <= limit {
				n += words
				continue
			}
			crowded++
		}
		s.filterFloats(block, g)
		n += s.collect(hits[n:], block, g)
	}
	s.hits = hits[:n]
	if 4*crowded > 3*blocks {
		s.rest = codeRest
	}
}

// crowdLimit returns the number of candidates whose recheck costs as much as the
// float32 filter on a block. Both costs are in cycles of a Zen 3 core.
func crowdLimit(dim int) int { return blockPairs * (dim + 3) / 16 / (25 + dim/10) }

func countBits(words []maskWord) int {
	n := 0
	for _, w := range words {
		n += bits.OnesCount64(w.bits)
	}
	return n
}

// blocksInReach returns how many leading groups of a must meet group g of b.
// Short rows come last, and by Cauchy–Schwarz may be unable to reach the threshold.
func (s *sweep) blocksInReach(g int) int {
	n := len(s.a.groups)
	if s.a == s.b {
		n = g + 1
	}
	for ; n > 0; n-- {
		size := s.a.groups[n-1].length * s.b.groups[g].length
		if size+float32Margin(s.dim, size) >= s.threshold {
			break
		}
	}
	return n
}

// collect copies the words of a block's mask that are not zero to hits, and
// returns their number. It drops the rows that only fill a group, and keeps one
// side of the diagonal where a group meets itself.
func (s *sweep) collect(hits []maskWord, block, g int) int {
	mask := &s.masks[block]
	rows, cols, diagonal := s.a.groupRows(block), s.b.groupRows(g), s.a == s.b && block == g
	if rows < kernel.Group || cols < kernel.Group || diagonal {
		for i := range kernel.Group {
			drop := uint32(math.MaxUint32)
			if i < rows {
				drop <<= cols
			}
			if diagonal {
				drop |= 2<<i - 1
			}
			mask[i/2] &^= uint64(drop) << (i % 2 * kernel.Group)
		}
	}
	to, n := (*[len(mask)]maskWord)(hits), uint(0)
	for i, word := range mask {
		to[n%uint(len(to))] = maskWord{word, block*kernel.Group + 2*i}
		n += uint(oneIf(word != 0))
	}
	return int(n)
}

// filterCodes sets every mask of group g by the 8-bit filter.
//
// Let x = s·(q+e) and y = s′·(q′+e′), with ‖x‖/s ≤ L and ‖e‖ ≤ E, and likewise L′
// and E′. Then ⟨q,q′⟩ = ⟨x/s − e, y/s′ − e′⟩, and Cauchy–Schwarz gives
//
//	⟨q,q′⟩ ≥ ⟨x,y⟩/(s·s′) − (E·L′ + L·E′ + E·E′).
//
// The kernel's total S takes the floor of each of C chunks' sums over 2ʰ, so
// 2ʰ·S ≥ ⟨q,q′⟩ − C·(2ʰ−1). Hence a pair with ⟨x,y⟩ ≥ t has
//
//	S ≥ (t/(s·s′) − (E·L′ + L·E′ + E·E′) − C·(2ʰ−1)) / 2ʰ.
//
// One more unit is taken off for all float64 rounding. Up to maxCodedDim, L·L′ is
// below 2²⁵ and no sum has over 2¹⁵ terms, so [Dot] is within 2⁻¹³ units of ⟨x,y⟩,
// and the errors in the norms and in this formula are smaller still wherever the
// result is not clamped. S is a 16-bit integer, so clamping the bound and
// truncating it loses no pair.
func (s *sweep) filterCodes(g int) {
	layout, right := s.layout, s.b.groups[g]
	unit := 1 << layout.Shift()
	target, lost, perUnit := s.threshold*right.inverse, float64(layout.Chunks*(unit-1)+1), 1/float64(unit)
	s.cuts = resized(s.cuts, len(s.masks))
	for block := range s.cuts {
		left := &s.a.groups[block]
		margin := left.codedError*(right.codedLength+right.codedError) + left.codedLength*right.codedError
		switch cut := (target*left.inverse - margin - lost) * perUnit; {
		case cut >= math.MaxInt16:
			s.cuts[block] = math.MaxInt16
		case cut > math.MinInt16:
			s.cuts[block] = int16(cut)
		default:
			s.cuts[block] = math.MinInt16
		}
	}
	layout.Filter(s.masks, s.a.left, s.b.right[g*layout.RightBytes():], s.cuts)
}

// filterFloats sets one mask of group g by the float32 filter.
func (s *sweep) filterFloats(block, g int) {
	mask := &s.masks[block]
	size := s.a.groups[block].length * s.b.groups[g].length
	cut := min(s.threshold-float32Margin(s.dim, size), math.MaxFloat32)
	if !(cut > -math.MaxFloat32) {
		for i := range mask {
			mask[i] = math.MaxUint64
		}
		return
	}
	if len(s.floats) == 0 {
		s.floats = resized(s.floats, kernel.Group*s.dim)
		kernel.PackFloats(s.floats, s.b.rows, s.dim, s.b.groupOrder(g))
	}
	// Rounding is monotonic, so a float32 at or above the cut is also at or above
	// the rounded cut.
	kernel.FilterFloats(mask, s.a.rows, s.a.groupOrder(block), s.floats, s.dim, float32(cut))
}

// float32Margin bounds the distance between [Dot] and the float32 dot product of
// two rows whose lengths multiply to at most size. It also bounds the amount by
// which Dot can exceed size.
//
// A term passes through at most d roundings of relative size u = 2⁻²⁴, which moves
// the sum by at most d·u/(1−d·u)·Σ|xᵢyᵢ|.
// For d ≤ 2²⁰ that is at most 16/15·d·u·size. A
// product that underflows is off by up to 2⁻¹⁵⁰ more; a sum that does is exact.
// The rest of the factor 1.25 covers float64 rounding in Dot and in the lengths,
// which is 2²⁹ times finer. Below a size of 2¹²⁷ no partial sum can overflow;
// beyond it the float32 result says nothing.
func float32Margin(dim int, size float64) float64 {
	if size >= 0x1p127 || dim > 1<<20 {
		return math.Inf(1)
	}
	return float64(dim) * (1.25*0x1p-24*size + 0x1p-149)
}
