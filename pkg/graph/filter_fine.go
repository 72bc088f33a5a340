package graph

import (
	"math"
	"math/bits"
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// listCandidates turns the bits in s.hits into pairs of places. Most words have
// one bit and a few have more, which no branch predictor can follow, so each round
// takes one bit from every word and keeps the words that have more.
func (s *sweep) listCandidates(g int) {
	s.candidates = s.candidates[:0]
	for hits := s.hits; len(hits) > 0; {
		from, kept := len(s.candidates), 0
		s.candidates = slices.Grow(s.candidates, len(hits))[:from+len(hits)]
		round := s.candidates[from:]
		for i, h := range hits {
			bit := uint16(bits.TrailingZeros64(h.bits))
			round[i] = kernel.Pair{A: uint16(h.place) + bit/kernel.Group, B: uint16(g*kernel.Group) + bit%kernel.Group}
			h.bits &= h.bits - 1
			hits[kept] = h
			kept += oneIf(h.bits != 0)
		}
		hits = hits[:kept]
	}
}

// recheck adds the candidates that reach the threshold to s.found. The dot product
// of their fine codes settles all but those within its margin, which [Dot] decides.
func (s *sweep) recheck() {
	a, b := s.a, s.b
	s.dots = resized(s.dots, len(s.candidates))
	kernel.FineDots(s.dots, a.fine, b.fine, s.dim, s.candidates)

	n := len(s.found)
	found := slices.Grow(s.found, len(s.candidates))[:n+len(s.candidates)]
	for i, p := range s.candidates {
		x, y := &a.bounds[p.A], &b.bounds[p.B]
		pair := Pair{a.order[p.A], b.order[p.B]}
		excess := float64(s.dots[i]) - s.threshold*(x.inverse*y.inverse)
		edge := oneIf(excess > 0)
		if math.Abs(excess) <= x.margin+y.margin {
			edge = oneIf(Dot(a.row(pair.A), b.row(pair.B)) >= s.threshold)
		}
		found[n] = pair
		n += edge
	}
	s.found = found[:n]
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
