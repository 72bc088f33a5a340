package graph

import (
	"cmp"
	"slices"
)

// Piece holds the edges between two strips of consecutive vertices, which begin
// at vertices A and B. Each edge is listed once, and the pairs are sorted.
type Piece struct {
	A, B  int
	Pairs []Pair
}

// Assemble returns the count rows of the strip that begins at vertex first, from
// the pieces that touch it. The pieces may come in any order, and more than once.
func Assemble(first, count int, pieces []Piece) CSR {
	// A side is a piece as seen from this strip. A piece inside the strip has
	// two, and the mirrored one holds each row's smaller columns.
	type side struct {
		other, direct int
		pairs         []Pair
	}
	var sides []side
	for _, p := range pieces {
		if p.B == first {
			sides = append(sides, side{p.A, 0, p.Pairs})
		}
		if p.A == first {
			sides = append(sides, side{p.B, 1, p.Pairs})
		}
	}
	order := func(x, y side) int { return cmp.Or(x.other-y.other, x.direct-y.direct) }
	slices.SortFunc(sides, order)
	sides = slices.CompactFunc(sides, func(x, y side) bool {
		return x.other == y.other && (x.other != first || x.direct == y.direct)
	})

	// Row i's cursor is offsets[i+1], which ends up at the start of row i+1.
	offsets := make([]int, count+2)
	for _, s := range sides {
		for _, p := range s.pairs {
			row, _ := p.oriented(s.direct == 1)
			offsets[row+2]++
		}
	}
	for i := 2; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	cols := make([]uint32, offsets[count+1])
	for _, s := range sides {
		for _, p := range s.pairs {
			row, col := p.oriented(s.direct == 1)
			cols[offsets[row+1]] = uint32(s.other + col)
			offsets[row+1]++
		}
	}
	return CSR{First: first, Offsets: offsets[:count+1], Cols: cols}
}

func (p Pair) oriented(direct bool) (row, col int) {
	if direct {
		return int(p.A), int(p.B)
	}
	return int(p.B), int(p.A)
}
