package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/geospec/geospec/pkg/graph"
)

// flatCopy is what a lone engine multiplies by if its rows are very sparse. One of
// several never has a whole operand. A worker does without even when it is the only one,
// so that its memory and its costs follow the same model for any number.
type flatCopy struct {
	decided  bool
	rows     *graph.Flat // nil if it does not pay
	diagonal bool        // whether it has entries there
}

// flatten makes the copy before the first product, if it pays.
func (e *Engine) flatten(ctx context.Context) error {
	if e.flat.decided {
		return nil
	}
	e.flat.decided = true
	if e.Peers != nil || !graph.FlatPays(e.rows, float64(e.entries())) {
		return nil
	}
	shards := make([]*graph.Rows, len(e.shards))
	for i, s := range e.shards {
		shards[i] = s.rows
	}
	var diagonal atomic.Bool
	rows := graph.NewFlat(shards, allocateOf[uint32])
	err := e.parallel(ctx, len(shards), func(_, i int) error {
		if rows.Fill(i) {
			diagonal.Store(true)
		}
		return nil
	})
	if err == nil {
		e.flat.rows, e.flat.diagonal = rows, diagonal.Load()
	}
	return err
}

// flatProduct sets y = A·x.
func (e *Engine) flatProduct(ctx context.Context, y, x matrix) error {
	defer e.inPasses.add(time.Now())
	count := len(e.shards)
	group := 1 + count/(e.Threads*tasksPerThread)
	return e.parallel(ctx, (count+group-1)/group, func(_, task int) error {
		e.flat.rows.Product(y.data, x.data, x.width, task*group, min((task+1)*group, count))
		return nil
	})
}
