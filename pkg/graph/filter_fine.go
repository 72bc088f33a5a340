package graph

import (
	"math"
	"math/bits"
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// longRow is the dimension from which the recheck waits on the caches, and gains from
// taking a row of b with all its candidates at once.
const longRow = 256

// listCandidates turns the bits in s.hits into pairs of places. It drops the rows that
// only fill a group, and keeps one side of the diagonal where a strip meets itself.
func (s *sweep) listCandidates() {
	s.candidates = s.candidates[:0]
	for hits := s.hits; len(hits) > 0; {
		from := len(s.candidates)
		s.candidates = slices.Grow(s.candidates, len(hits))[:from+len(hits)]
		hits = takeLowestBits(s.candidates[from:], hits)
	}
	if rows, cols, self := len(s.a.bounds), len(s.b.bounds), s.a == s.b; self || (rows|cols)%kernel.Group != 0 {
		s.candidates = slices.DeleteFunc(s.candidates, func(p kernel.Pair) bool {
			return int(p.A) >= rows || int(p.B) >= cols || self && p.A >= p.B
		})
	}
	if s.dim >= longRow {
		copy(s.candidates, s.sortByB(s.candidates))
	}
}

// takeLowestBits moves one bit from every hit to pairs, and returns the hits that have
// more. Most have one bit and a few have several, which no branch predictor can follow.
func takeLowestBits(pairs []kernel.Pair, hits []kernel.Hit) []kernel.Hit {
	pairs, kept := pairs[:len(hits)], 0
	for i := range hits {
		word, first := hits[i].Bits, hits[i].First
		bit := uint16(bits.TrailingZeros64(word))
		pairs[i] = kernel.Pair{A: first.A + bit/kernel.Group, B: first.B + bit%kernel.Group}
		word &= word - 1
		hits[kept] = kernel.Hit{Bits: word, First: first}
		kept += oneIf(word != 0)
	}
	return hits[:kept]
}

// recheck adds the candidates that reach the threshold to s.found. The dot product
// of their fine codes settles all but those within its margin, which [Dot] decides.
func (s *sweep) recheck() {
	a, b, candidates := s.a, s.b, s.candidates
	s.dots = resized(s.dots, len(candidates))
	kernel.FineDots(s.dots, a.fine, b.fine, s.dim, candidates)

	from, dots := len(s.found), s.dots
	s.found = slices.Grow(s.found, len(candidates))
	for len(candidates) > 0 {
		settled, edges := settle(candidates, dots, a.bounds, b.bounds, s.threshold)
		s.found = append(s.found, candidates[:edges]...)
		if settled == len(candidates) {
			break
		}
		if p := candidates[settled]; Dot(a.row(a.order[p.A]), b.row(b.order[p.B])) >= s.threshold {
			s.found = append(s.found, p)
		}
		candidates, dots = candidates[settled+1:], dots[settled+1:]
	}
	found, rowsA, rowsB := s.found[from:], a.order, b.order
	for i, p := range found {
		found[i] = kernel.Pair{A: rowsA[p.A], B: rowsB[p.B]}
	}
}

// settle decides the pairs up to the first that lies within its margin, and moves the
// edges among them to the front. It calls nothing, so that its state stays in registers.
func settle(pairs []kernel.Pair, dots []int32, a, b []fineBounds, threshold float64) (settled, edges int) {
	dots = dots[:len(pairs)]
	for i, p := range pairs {
		x, y := &a[p.A], &b[p.B]
		excess := float64(dots[i]) - threshold*(x.inverse*y.inverse)
		if math.Abs(excess) <= x.margin+y.margin {
			return i, edges
		}
		pairs[edges] = p
		edges += oneIf(excess > 0)
	}
	return len(pairs), edges
}

// fineMargin returns one row's share of the margin of the recheck, given the norm
// E of the error in its fine codes.
//
// With x = s·(q+e) and y = s′·(q′+e′), ⟨x,y⟩/(s·s′) − ⟨q,q′⟩ = ⟨e, y/s′⟩ + ⟨q, e′⟩.
// Both ‖y/s′‖ and ‖q‖ are at most R = MaxFineNorm, so that is at most R·E + R·E′ in
// magnitude. R² < 2³¹, so [Dot] is within d·2⁻²² units of ⟨x,y⟩. The rounding in E
// is less than that again, and one more unit covers the rounding of t/(s·s′)
// wherever that is near enough to ⟨q,q′⟩ to matter.
func fineMargin(dim int, errorNorm float64) float64 {
	return kernel.MaxFineNorm*errorNorm + float64(dim)*0x1p-20 + 1
}
