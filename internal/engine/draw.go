package engine

import (
	"context"
	"sync/atomic"

	"github.com/geospec/geospec/pkg/graph"
)

// Draw builds the missing rows of an unweighted graph that every engine can draw by
// itself. each visits the entries of some rows, the columns of each row ascending,
// and is cheapest for whole strips of so many rows, a power of two. progress, if
// not nil, is told concurrently the share of rows done.
func (e *Engine) Draw(
	ctx context.Context, strip int, each func(first, count int, visit func(row, col int)), progress func(share float64),
) (Loaded, error) {
	spans := e.missingSpans(max(strip, e.shardSize))
	var done atomic.Int64
	done.Store(int64(e.rows))
	for _, span := range spans {
		done.Add(-int64(span.Len()))
	}
	return e.build(ctx, len(spans), func(_, i int) (graph.CSR, error) {
		first, count := spans[i].First, spans[i].Len()

		// Drawing twice, to count and then to place, needs no memory but the rows'.
		// Row i's cursor is offsets[i+1], which ends up at the start of row i+1.
		offsets := make([]int, count+2)
		each(first, count, func(row, _ int) { offsets[row-first+2]++ })
		for at := 2; at < len(offsets); at++ {
			offsets[at] += offsets[at-1]
		}
		cols := make([]uint32, offsets[count+1])
		each(first, count, func(row, col int) {
			cursor := &offsets[row-first+1]
			cols[*cursor] = uint32(col)
			*cursor++
		})
		if progress != nil {
			progress(float64(done.Add(int64(count))) / float64(e.rows))
		}
		return graph.CSR{First: first, Offsets: offsets[:count+1], Cols: cols}, nil
	})
}
