package engine

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// RunPartial performs ops, of which the first has the given number, and returns
// this engine's part of each reduction.
func (e *Engine) RunPartial(ctx context.Context, first uint64, ops []linalg.Op) ([]Tree, error) {
	if first != e.nextOp {
		return nil, fmt.Errorf("operation %d arrived when %d was due", first, e.nextOp)
	}
	e.nextOp += uint64(len(ops))
	trees := make([]Tree, len(ops))

	// Operations between two neighbour passes touch each row by itself, so one
	// sweep over the rows performs them all. That holds even if one of them reuses
	// the storage that an earlier one freed.
	var sweep []boundOp
	totals := make([][]float64, len(ops)) // of the reductions that later operations use
	for i, op := range ops {
		if from := i - op.Back; from != i {
			if from < 0 || from > i || ops[from].Kind.Fold() == linalg.FoldNone {
				return nil, fmt.Errorf("operation %d (%s) uses the result of no earlier reduction", first+uint64(i), op.Kind)
			}
			if slices.ContainsFunc(sweep, func(op boundOp) bool { return op.result == &trees[from] }) {
				if err := e.sweep(ctx, sweep); err != nil {
					return nil, err
				}
				sweep = nil
			}
			if totals[from] == nil {
				var err error
				if totals[from], err = e.allTotal(ops[from].Kind.Fold(), ops[from].ResultSize(), trees[from]); err != nil {
					return nil, err
				}
				if trees[from] = nil; e.Rank == 0 { // which answers for all
					trees[from] = Tree{{Values: totals[from]}}
				}
			}
			op.Floats = floats.ScaleTo(make([]float64, len(totals[from])), op.Scale, totals[from])
		}
		bound, err := e.bind(op)
		if err != nil {
			return nil, fmt.Errorf("operation %d (%s): %w", first+uint64(i), op.Kind, err)
		}
		bound.result = &trees[i]
		switch pass := passOf(op.Kind); {
		case op.Kind == linalg.OpFree:
		case pass != nil:
			if op.Kind != linalg.OpApart && op.Kind != linalg.OpArrange { // which keep what their blocks hold
				sweep = withoutZeroing(sweep, op.Left)
			}
			if err := e.sweep(ctx, sweep); err != nil {
				return nil, err
			}
			sweep = nil
			if err := pass(e, ctx, bound); err != nil {
				return nil, err
			}
		default:
			sweep = append(sweep, bound)
		}
	}
	return trees, e.sweep(ctx, sweep)
}

// withoutZeroing drops from a sweep the creation of blocks that are about to be
// overwritten, if nothing else in it uses them.
func withoutZeroing(sweep []boundOp, overwritten linalg.Tall) []boundOp {
	for _, b := range overwritten {
		uses := func(op boundOp) bool { return slices.Contains(op.Left, b) || slices.Contains(op.Right, b) }
		if i := slices.IndexFunc(sweep, uses); i >= 0 && sweep[i].Kind == linalg.OpNew && len(sweep[i].Left) == 1 &&
			!slices.ContainsFunc(sweep[i+1:], uses) {
			sweep = slices.Delete(sweep, i, i+1)
		}
	}
	return sweep
}

// passOf returns what performs a neighbour pass, or nil for another kind of operation.
func passOf(kind linalg.Kind) func(*Engine, context.Context, boundOp) error {
	switch kind {
	case linalg.OpProduct, linalg.OpOffDiagonal, linalg.OpSquaredProduct:
		return (*Engine).multiply
	case linalg.OpPull:
		return (*Engine).pull
	case linalg.OpComponents:
		return (*Engine).components
	case linalg.OpApart:
		return (*Engine).apart
	case linalg.OpArrange:
		return (*Engine).arrangePoints
	default:
		return nil
	}
}

// boundOp is an operation with its blocks looked up.
type boundOp struct {
	linalg.Op
	left, right []matrix
	apply       rowOp
	result      *Tree
}

func (e *Engine) bind(op linalg.Op) (bound boundOp, err error) {
	bound = boundOp{Op: op, apply: rowOps[op.Kind]}
	switch op.Kind {
	case linalg.OpNew:
		for _, b := range op.Left {
			if err := e.blocks.create(b); err != nil {
				return bound, err
			}
		}
	case linalg.OpFree:
		for _, b := range op.Left {
			if err := e.blocks.free(b); err != nil {
				return bound, err
			}
		}
		return bound, nil
	case linalg.OpProduct, linalg.OpOffDiagonal, linalg.OpSquaredProduct:
		if len(op.Left) != 1 || len(op.Right) != 1 || op.Left[0].ID == op.Right[0].ID || op.Left[0].Width != op.Right[0].Width {
			return bound, fmt.Errorf("blocks %v and %v do not make a product", op.Left, op.Right)
		}
	default:
		if bound.apply == nil && passOf(op.Kind) == nil {
			return bound, fmt.Errorf("this version has no operation %q", op.Kind)
		}
	}
	if bound.left, err = e.blocks.findAll(op.Left); err != nil {
		return bound, err
	}
	bound.right, err = e.blocks.findAll(op.Right)
	return bound, err
}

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
				*op.result = op.result.push(op.Kind.Fold(), node)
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
	first, count int // vertex numbers
	left, right  []matrix
	sources      [][]float64 // scratch
	floats       []float64
	ints         []uint64
	sums         []float64 // the shard's running result, for a reduction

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
		} else if ops[i].Kind.Fold() != linalg.FoldNone {
			sums[i] = make([]float64, ops[i].ResultSize())
		}
	}
	r.shard = s
	for offset := 0; offset < s.count; offset += sliceRows {
		r.first, r.count = s.first+offset, min(sliceRows, s.count-offset)
		for i := range ops {
			op := &ops[i]
			r.left = appendRows(r.left[:0], op.left, s.local+offset, r.count)
			r.right = appendRows(r.right[:0], op.right, s.local+offset, r.count)
			r.floats, r.ints, r.sums = op.Floats, op.Ints, sums[i]
			if err := op.apply(r); err != nil {
				return err
			}
		}
	}
	for i, values := range sums {
		if values == nil {
			continue
		}
		before := trees[i]
		trees[i] = before.push(ops[i].Kind.Fold(), Node{Shard: s.number, Values: values})
		if kept := len(trees[i]); kept <= len(before) { // the rest have been added to the last one kept
			r.spare[i] = append(r.spare[i], values)
			for _, node := range before[kept:] {
				r.spare[i] = append(r.spare[i], node.Values)
			}
		}
	}
	return nil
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
