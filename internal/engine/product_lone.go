package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// lonePlan is how a lone engine multiplies very sparse rows. One of several never has a
// whole operand. A worker does without even when it is the only one, so that its memory
// and its costs follow the same model for any number.
type lonePlan struct {
	decided  bool
	local    bool        // whether rows keep to their own panels, as those of a mesh do
	flat     *graph.Flat // nil if it does not pay
	diagonal bool        // whether it has entries there
}

// planAlone decides before the first product, and makes a flat copy if it pays.
func (e *Engine) planAlone(ctx context.Context) error {
	if e.lone.decided {
		return nil
	}
	e.lone.decided = true
	if e.Peers != nil || !graph.FlatPays(e.rows, float64(e.entries())) {
		return nil
	}
	shards, home := make([]*graph.Rows, len(e.shards)), 0
	for i, s := range e.shards {
		shards[i], home = s.rows, home+s.rows.HomeEntries()
	}
	if e.lone.local = 4*home >= 3*e.entries(); e.lone.local {
		return e.arrange(ctx)
	}
	var diagonal atomic.Bool
	const bandsEach = 4 // few, since each reads the whole operand
	flat := graph.NewFlat(shards, bandsEach*e.Threads, allocateOf[uint32])
	err := e.parallel(ctx, flat.Bands(), func(_, band int) error {
		if flat.Fill(band) {
			diagonal.Store(true)
		}
		return nil
	})
	if err == nil {
		e.lone.flat, e.lone.diagonal = flat, diagonal.Load()
	}
	return err
}

// flatProduct sets y = A·x.
func (e *Engine) flatProduct(ctx context.Context, y, x matrix) error {
	defer e.inPasses.add(time.Now())
	return e.parallel(ctx, e.lone.flat.Bands(), func(_, band int) error {
		e.lone.flat.Product(y.data, x.data, x.width, band)
		return nil
	})
}

// localProduct is [Engine.product] in one pass, in which a shard takes all its panels at once.
func (e *Engine) localProduct(ctx context.Context, y, x matrix, add panelProduct) error {
	defer e.inPasses.add(time.Now())
	count := len(e.shards)
	group := 1 + count/(e.Threads*tasksPerThread)
	return e.parallel(ctx, (count+group-1)/group, func(_, task int) error {
		for i := task * group; i < min((task+1)*group, count); i++ {
			s := &e.shards[i]
			dst := y.rows(s.local, s.count).data
			clear(dst)
			for panel := range s.rows.Panels {
				add(s.rows, dst, panel, x.data[panel*graph.PanelSize*x.width:], x.width)
			}
		}
		return nil
	})
}

func (e *Engine) multiply(ctx context.Context, op *linalg.OpProduct) error {
	y, x, add := e.block(op.Dst), e.block(op.X), (*graph.Rows).AddProduct
	if err := e.planAlone(ctx); err != nil {
		return err
	}
	if op.SkipDiagonal {
		add = (*graph.Rows).AddOffDiagonalProduct
	}
	switch {
	case op.Squared:
		return e.product(ctx, y, x, (*graph.Rows).AddSquaredProduct)
	case e.lone.flat != nil && (!op.SkipDiagonal || !e.lone.diagonal):
		return e.flatProduct(ctx, y, x)
	case e.lone.local:
		return e.localProduct(ctx, y, x, add)
	default:
		return e.product(ctx, y, x, add)
	}
}
