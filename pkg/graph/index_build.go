package graph

import (
	"context"
	"math"
	"sync"

	"github.com/geospec/geospec/internal/kernel"
)

// largeSplit is the number of rows from which a split is worth a goroutine, and a look
// at the context.
const largeSplit = 1 << 13

// NewIndex indexes the rows of the vertices from first on, given one after another, on
// so many threads. The values must be finite. It does not keep rows.
func NewIndex(ctx context.Context, rows []float32, dim, first, threads int) (*Index, error) {
	n := len(rows) / dim
	leaves := (n + kernel.Fan - 1) / kernel.Fan
	b := indexBuilder{given: points{rows, dim}, first: first, busy: make(chan struct{}, max(1, threads)), Index: &Index{
		dim: dim, rows: make([]float32, leaves*kernel.Fan*dim), names: make([]uint32, leaves*kernel.Fan),
	}}
	for boxes := leaves; ; {
		nodes := (boxes + kernel.Fan - 1) / kernel.Fan
		b.levels = append([][]float32{emptyNodes(nodes, dim)}, b.levels...)
		if boxes = nodes; nodes <= 1 {
			break
		}
	}
	b.busy <- struct{}{}
	b.split(ctx, b.given.keys(), 0)
	<-b.busy
	if b.group.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for i := len(b.levels) - 1; i > 0; i-- {
		enclose(b.levels[i-1], b.levels[i], dim)
	}
	return b.Index, nil
}

// emptyNodes returns nodes whose boxes are infinitely far from any direction.
func emptyNodes(count, dim int) []float32 {
	size := kernel.NodeLen(dim)
	level := make([]float32, count*size)
	for at := range level[:min(size, len(level))] {
		switch part := at / kernel.Fan; {
		case part == 0:
			level[at] = math.MaxFloat32
		case part%2 == 1:
			level[at] = float32(math.Inf(1))
		default:
			level[at] = float32(math.Inf(-1))
		}
	}
	for filled := size; filled < len(level); filled *= 2 {
		copy(level[filled:], level[:filled])
	}
	return level
}

// enclose sets each box of a level to enclose those of its node in the level below.
func enclose(level, below []float32, dim int) {
	size := kernel.NodeLen(dim)
	for node := range len(below) / size {
		box := level[node/kernel.Fan*size+node%kernel.Fan:]
		for at, v := range below[node*size:][:size] {
			part := at / kernel.Fan
			if end := &box[part*kernel.Fan]; part > 0 && part%2 == 0 {
				*end = max(*end, v)
			} else {
				*end = min(*end, v)
			}
		}
	}
}

// indexBuilder is the state of one call to NewIndex.
type indexBuilder struct {
	*Index
	given points
	first int

	group sync.WaitGroup
	busy  chan struct{} // a token for each thread at work
}

// split orders the rows that take the places from the given one on, and stores their
// leaves.
func (b *indexBuilder) split(ctx context.Context, keys []uint64, place int) {
	if len(keys) <= kernel.Fan {
		b.storeLeaf(keys, place/kernel.Fan)
		return
	}
	if len(keys) >= largeSplit && ctx.Err() != nil {
		return
	}
	half := b.given.halve(keys)
	if len(keys) >= largeSplit {
		select {
		case b.busy <- struct{}{}:
			b.group.Go(func() {
				b.split(ctx, keys[:half], place)
				<-b.busy
			})
			b.split(ctx, keys[half:], place+half)
			return
		default:
		}
	}
	b.split(ctx, keys[:half], place)
	b.split(ctx, keys[half:], place+half)
}

// storeLeaf stores some rows as a leaf, with their box. Zero rows stay outside it.
func (b *indexBuilder) storeLeaf(keys []uint64, leaf int) {
	for i, key := range keys {
		x := b.given.row(key)
		b.names[leaf*kernel.Fan+i] = uint32(b.first) + uint32(key)
		inverse := 1 / math.Sqrt(Dot(x, x))
		if math.IsInf(inverse, 1) {
			continue
		}
		box := b.levels[len(b.levels)-1][leaf/kernel.Fan*kernel.NodeLen(b.dim)+leaf%kernel.Fan:]
		box[0] = min(box[0], narrowed(inverse))
		for k, v := range x {
			b.rows[(leaf*b.dim+k)*kernel.Fan+i] = v
			u, lower, upper := float32(float64(v)*inverse), &box[kernel.Fan*(2*k+1)], &box[kernel.Fan*(2*k+2)]
			*lower, *upper = min(*lower, u), max(*upper, u)
		}
	}
}
