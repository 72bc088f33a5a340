package models

import (
	"math"
	"math/bits"

	"github.com/geospec/geospec/internal/portable"
	"github.com/geospec/geospec/internal/random"
)

// An Erdős–Rényi matrix is cut into square tiles, and each tile on or above the
// diagonal has a random stream of its own. The owners of its rows and of its
// columns both draw it, so they agree without exchanging anything. A tile costs
// one draw more than it has edges, and there are at most n tiles.

// TileSize returns the side of an Erdős–Rényi graph's tiles: the smallest power
// of two that is at least max(256, √n).
func (m Model) TileSize() int {
	size := 256
	for size*size < m.N {
		size *= 2
	}
	return size
}

// EachNeighbour visits the entries in count rows of an Erdős–Rényi graph, from row
// first on. Rows come interleaved, and the columns of each ascend. The time is
// that of all the tiles that the rows cross.
func (m Model) EachNeighbour(first, count int, visit func(row, col int)) {
	size, miss := m.TileSize(), portable.Log1p(-m.P)
	for own := first / size; own*size < first+count; own++ {
		from, to := max(first, own*size), min(first+count, (own+1)*size)
		for other := 0; other*size < m.N; other++ {
			m.eachEdge(min(own, other), max(own, other), size, miss, func(i, j int) {
				if i >= from && i < to {
					visit(i, j)
				}
				if j >= from && j < to {
					visit(j, i)
				}
			})
		}
	}
}

// eachEdge visits the edges i < j of tile (a, b), in row-major order. miss is ln(1−p).
func (m Model) eachEdge(a, b, size int, miss float64, visit func(i, j int)) {
	stream := random.New(m.Seed, random.Edges, uint64(a)<<32|uint64(b))
	cells, shift := float64(size*min(size, m.N-a*size)), bits.TrailingZeros(uint(size))
	for cell := -1.0; ; {
		// With U uniform, ⌊ln U/ln(1−p)⌋ is geometric: the cells before the next edge.
		if cell += 1 + math.Floor(portable.Log(1-stream.Float64())/miss); cell >= cells {
			return
		}
		if i, j := a*size+int(cell)>>shift, b*size+int(cell)&(size-1); i < j && j < m.N {
			visit(i, j)
		}
	}
}
