package engine

import (
	"context"

	"github.com/geospec/geospec/pkg/linalg"
)

const (
	// sliceRows is how many rows go through a run of operations at a time. At
	// this size the rows of a whole basis stay in the L2 cache from one
	// operation to the next.
	sliceRows = 256

	// tasksPerThread evens out threads that run at different speeds.
	tasksPerThread = 16
)

// sweep performs ops on each slice of rows in turn.
func (e *Engine) sweep(ctx context.Context, ops []boundOp) error {
	if len(ops) == 0 {
		return nil
	}
	// Groups of a power of two shards tend to be whole subtrees.
	group := 1
	for group*e.Threads*tasksPerThread < len(e.shards) {
		group *= 2
	}
	parts := make([][]Tree, (len(e.shards)+group-1)/group)
	err := e.parallel(ctx, len(parts), func(thread, task int) error {
		parts[task] = make([]Tree, len(ops))
		rows := rowSlice{ctx: ctx, engine: e, thread: thread, totals: make([][]float64, len(ops)), spare: make([][][]float64, len(ops))}
		for i := task * group; i < min((task+1)*group, len(e.shards)); i++ {
			if err := rows.sweepShard(&e.shards[i], ops, parts[task]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, trees := range parts {
		for i, op := range ops {
			for _, node := range trees[i] {
				*op.result = op.result.push(op.fold, node)
			}
		}
	}
	return nil
}

// rowSlice is what a row operation sees: a few rows of its blocks.
type rowSlice struct {
	ctx    context.Context
	engine *Engine
	thread int

	shard        *shard
	first, count int         // vertex numbers
	blocks       []matrix    // by the IDs of a [boundOp]
	sources      [][]float64 // scratch
	sums         []float64   // the shard's running result, for a reduction
	err          error       // for an operation to set

	// By operation: the shard's sums, and storage for more.
	totals [][]float64
	spare  [][][]float64
}

func (r *rowSlice) sweepShard(s *shard, ops []boundOp, trees []Tree) error {
	sums := r.totals
	for i := range ops {
		if last := len(r.spare[i]) - 1; last >= 0 {
			sums[i], r.spare[i] = r.spare[i][last], r.spare[i][:last]
			clear(sums[i])
		} else if ops[i].size != nil {
			sums[i] = make([]float64, ops[i].size(ops[i].op))
		}
	}
	r.shard = s
	for offset := 0; offset < s.count; offset += sliceRows {
		r.first, r.count = s.first+offset, min(sliceRows, s.count-offset)
		for i := range ops {
			op := &ops[i]
			r.blocks, r.sums = appendRows(r.blocks[:0], op.storage, s.local+offset, r.count), sums[i]
			if op.rows(r, op.op); r.err != nil {
				return r.err
			}
		}
	}
	for i, values := range sums {
		if values == nil {
			continue
		}
		before := trees[i]
		trees[i] = before.push(ops[i].fold, Node{Shard: s.number, Values: values})
		if kept := len(trees[i]); kept <= len(before) { // the rest have been added to the last one kept
			r.spare[i] = append(r.spare[i], values)
			for _, node := range before[kept:] {
				r.spare[i] = append(r.spare[i], node.Values)
			}
		}
	}
	return nil
}

func (r *rowSlice) of(b linalg.Block) matrix { return r.blocks[b.ID] }

func (r *rowSlice) all(t linalg.Tall) []matrix {
	if len(t) == 0 {
		return nil
	}
	return r.blocks[t[0].ID:][:len(t)]
}

// scratch returns count values that belong to the thread.
func (r *rowSlice) scratch(count int) []float64 {
	own := &r.engine.scratch[r.thread]
	if len(*own) < count {
		*own = make([]float64, count)
	}
	return (*own)[:count]
}

func appendRows(dst, blocks []matrix, first, count int) []matrix {
	for _, m := range blocks {
		dst = append(dst, m.rows(first, count))
	}
	return dst
}
