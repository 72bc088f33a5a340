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
// the pieces that touch it. The pieces may come in any order, and more than once. The columns
// go in storage, if it is large enough.
func Assemble(first, count int, pieces []Piece, storage []uint32) CSR {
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
		countRows(offsets[2:], s.pairs, s.direct == 1)
	}
	for i := 2; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	cols := resized(storage, offsets[count+1])
	for _, s := range sides {
		placeColumns(cols, offsets[1:], s.pairs, s.direct == 1, uint32(s.other))
	}
	return CSR{First: first, Offsets: offsets[:count+1], Cols: cols}
}

// countRows counts the pairs by A if direct, and otherwise by B.
func countRows(counts []int, pairs []Pair, direct bool) {
	if direct {
		for _, p := range pairs {
			counts[p.A]++
		}
		return
	}
	for _, p := range pairs {
		counts[p.B]++
	}
}

// placeColumns appends each pair's other end, counted from vertex other, to its row.
func placeColumns(cols []uint32, cursors []int, pairs []Pair, direct bool, other uint32) {
	if direct {
		for _, p := range pairs {
			at := cursors[p.A]
			cols[at], cursors[p.A] = other+uint32(p.B), at+1
		}
		return
	}
	for _, p := range pairs {
		at := cursors[p.B]
		cols[at], cursors[p.B] = other+uint32(p.A), at+1
	}
}
