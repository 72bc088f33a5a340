package engine

import "github.com/geospec/geospec/pkg/graph"

// StripRows returns the rows that a join on so many engines handles as a unit.
// Larger strips mean fewer pieces to keep track of, and smaller ones less memory a
// thread and fairer shares.
func StripRows(rows, dim, engines int) int {
	const usual, mostStrips, mostValues, tilesEach = 2048, 1024, 8 << 20, 32
	size := usual
	for size*mostStrips < rows && size < graph.PanelSize {
		size *= 2
	}
	for size > 1 && (size*dim > mostValues || engines > 1 && (rows/size)*(rows/size)/2 < tilesEach*engines) {
		size /= 2
	}
	return max(size, graph.ShardSize(rows))
}

// tiling cuts the pairs of vertices into tiles, each the pairs between two strips.
// It does not depend on who owns what, so finished tiles outlive a layout.
//
// Strip a has the tiles with itself and with the half of the strips that follow it,
// wrapping round. So equal runs of tiles fall on about equal runs of strips.
type tiling struct {
	rows, size int // of the graph, and of a strip
	strips     int
	reach      int // tile numbers for each strip; with an even count some are unused
}

func newTiling(rows, size int) tiling {
	strips := (rows + size - 1) / size
	return tiling{rows: rows, size: size, strips: strips, reach: strips/2 + 1}
}

func (t tiling) span(strip int) Span {
	return Span{First: strip * t.size, End: min((strip+1)*t.size, t.rows)}
}

// tile returns the number of the tile of two strips, given in either order.
func (t tiling) tile(a, b int) int {
	a, b = min(a, b), max(a, b)
	if b-a < t.reach {
		return a*t.reach + b - a
	}
	return b*t.reach + a + t.strips - b
}

func (t tiling) tileOf(p graph.Piece) int { return t.tile(p.A/t.size, p.B/t.size) }

// each visits the tiles in order.
func (t tiling) each(visit func(tile, a, b int)) {
	for a := range t.strips {
		for step := range t.reach {
			if b, tile := (a+step)%t.strips, a*t.reach+step; t.tile(a, b) == tile {
				visit(tile, a, b)
			}
		}
	}
}

func (t tiling) pairs(a, b int) int64 {
	rows := int64(t.span(a).Len())
	if a == b {
		return rows * (rows - 1) / 2
	}
	return rows * int64(t.span(b).Len())
}

// tileSet has a bit for each tile.
type tileSet []uint64

func (t tiling) newSet() tileSet { return make(tileSet, (t.strips*t.reach+63)/64) }

func (s tileSet) has(tile int) bool { return s[tile/64]>>(tile%64)&1 == 1 }

// add reports whether the tile is new.
func (s tileSet) add(tile int) bool {
	had := s.has(tile)
	s[tile/64] |= 1 << (tile % 64)
	return !had
}

func (s tileSet) addAll(other tileSet) {
	for i, word := range other {
		s[i] |= word
	}
}
