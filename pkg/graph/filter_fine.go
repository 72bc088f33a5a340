package graph

import (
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
		hits = kernel.TakeLowestBits(s.candidates[from:], hits)
	}
	if rows, cols, self := len(s.a.bounds), len(s.b.bounds), s.a == s.b; self || (rows|cols)%kernel.Group != 0 {
		s.candidates = slices.DeleteFunc(s.candidates, func(p kernel.Pair) bool {
			return int(p.A) >= rows || int(p.B) >= cols || self && p.A >= p.B
		})
	}
	if s.dim >= longRow {
		s.candidates, s.spare = s.sortByB(s.candidates), s.candidates
	}
}

// recheck adds the candidates that reach the threshold to s.found. The dot product
// of their fine codes settles all but those within its margin, which [Dot] decides.
func (s *sweep) recheck() {
	a, b, candidates := s.a, s.b, s.candidates
	s.dots = resized(s.dots, len(candidates))
	kernel.FineDots(s.dots, a.fine, b.fine, s.dim, candidates)

	from := len(s.found)
	s.found, s.spare = slices.Grow(s.found, len(candidates)), resized(s.spare, len(candidates))
	found := s.found[from:cap(s.found)]
	edges, unsure := kernel.Settle(found, s.spare, candidates, s.dots, a.bounds, b.bounds, s.threshold)
	rowsA, rowsB := a.order, b.order
	for i, p := range found[:edges] {
		found[i] = kernel.Pair{A: rowsA[p.A], B: rowsB[p.B]}
	}
	for some := range slices.Chunk(s.spare[:unsure], dotsAtOnce) {
		var x, y [dotsAtOnce][]float32
		for i := range dotsAtOnce {
			p := some[min(i, len(some)-1)]
			x[i], y[i] = a.row(rowsA[p.A]), b.row(rowsB[p.B])
		}
		dots := severalDots(&x, &y)
		for i, p := range some {
			found[edges] = kernel.Pair{A: rowsA[p.A], B: rowsB[p.B]}
			edges += oneIf(dots[i] >= s.threshold)
		}
	}
	s.found = s.found[:from+edges]
}

const dotsAtOnce = 3

// severalDots returns the [Dot] of each pair of rows. One sum alone would wait on each
// addition.
func severalDots(x, y *[dotsAtOnce][]float32) [dotsAtOnce]float64 {
	n := len(x[0])
	x0, x1, x2, y0, y1, y2 := x[0], x[1][:n], x[2][:n], y[0][:n], y[1][:n], y[2][:n]
	var s0, s1, s2 float64
	for k, v := range x0 {
		s0 += float64(v) * float64(y0[k])
		s1 += float64(x1[k]) * float64(y1[k])
		s2 += float64(x2[k]) * float64(y2[k])
	}
	return [dotsAtOnce]float64{s0, s1, s2}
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
