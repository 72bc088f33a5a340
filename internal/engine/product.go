package engine

import (
	"context"
	"io"
	"sort"
	"time"
	"unsafe"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// A row meets the panels in order from its own, wrapping round. So a pass
// makes one lap from the engine's first panel, in which rows join as the lap
// passes them, and then goes on until the last rows to join have come full circle.
// Panels met twice are kept in between. With contiguous shards those are the
// engine's own, and every other panel passes through one buffer.
//
// Each engine sends its rows to each peer in the order of that peer's lap. Sending
// waits for nothing but the reader, so the exchange cannot deadlock.

// panelPlan is what every neighbour pass shares.
type panelPlan struct {
	spans [][]Span // by panel
	start []int    // by engine: its first panel
	last  int      // this engine's last panel

	blocks panelBuffers[float64] // for products
	points panelBuffers[float32] // for pulls
	waited time.Duration
	packed []float32 // a pull's copy of the owned points

	arranged bool
	sparse   bool // whether a row has few entries in a panel
}

// Waited returns how long neighbour passes have stood still for peers' rows. It may
// be called between batches.
func (e *Engine) Waited() time.Duration { return e.panels.waited }

// panelBuffers holds the panels that are not this engine's alone.
type panelBuffers[T float32 | float64] struct {
	kept    [][]T // by panel: the buffer of one that is met twice
	passing []T
}

func planPanels(l Layout, rank int) panelPlan {
	count := graph.PanelCount(l.Rows)
	plan := panelPlan{spans: make([][]Span, count), start: make([]int, l.Engines)}
	plan.blocks.kept, plan.points.kept = make([][]float64, count), make([][]float32, count)
	seen := make([]bool, l.Engines)
	for _, span := range l.Spans(graph.PanelSize) {
		panel := span.First / graph.PanelSize
		plan.spans[panel] = append(plan.spans[panel], span)
		if !seen[span.Owner] {
			seen[span.Owner], plan.start[span.Owner] = true, panel
		}
		if span.Owner == rank {
			plan.last = panel
		}
	}
	return plan
}

// panelProduct is [graph.Rows.AddProduct], or a variant of it.
type panelProduct func(r *graph.Rows, y []float64, panel int, x []float64, width int)

// product sets y = A·x, for the entries of A that add takes.
func (e *Engine) product(ctx context.Context, y, x matrix, add panelProduct) error {
	if err := e.arrange(ctx); err != nil {
		return err
	}
	return lap(e, x.data, x.width, e.panels.abreast(x.width), &e.panels.blocks, func(stops []stop[float64]) error {
		// A task has neighbouring shards, so that each can prefetch for the next.
		first, last := stops[0].first, stops[len(stops)-1].end
		group := 1 + (last-first)/(e.Threads*tasksPerThread)
		return e.parallel(ctx, (last-first+group-1)/group, func(_, task int) error {
			for i, end := first+task*group, min(first+(task+1)*group, last); i < end; i++ {
				if i+1 < end {
					e.shards[i+1].rows.Prefetch(stops[0].panel)
				}
				s := &e.shards[i]
				dst := y.rows(s.local, s.count).data
				for _, at := range stops {
					if i >= at.fresh && i < at.end {
						clear(dst)
					}
					if i >= at.first && i < at.end {
						add(s.rows, dst, at.panel, at.rows, x.width)
					}
				}
			}
			return nil
		})
	})
}

// abreast returns how many panels a product takes at a time. On sparse rows it mostly
// reads and writes its result, so it takes as many as fill the cache of one wide panel.
func (p *panelPlan) abreast(width int) int {
	if !p.sparse {
		return 1
	}
	return linalg.BlockWidth / width
}

// arrange orders the rows for products before the first, which some jobs never reach.
func (e *Engine) arrange(ctx context.Context) error {
	if e.panels.arranged {
		return nil
	}
	e.panels.arranged = true
	const fewEntries = 8
	e.panels.sparse = e.entries() < fewEntries*e.rows*len(e.panels.spans)
	arrangers := make([]graph.Arranger, e.Threads)
	return e.parallel(ctx, len(e.shards), func(thread, i int) error {
		arrangers[thread].Arrange(e.shards[i].rows)
		return nil
	})
}

// entries counts those of the owned rows.
func (e *Engine) entries() (count int) {
	for _, s := range e.shards {
		count += s.rows.Entries()
	}
	return count
}

// stop is one panel of an operand, and the owned shards from first to end that are to
// meet it. Those from fresh on have met no panel before.
type stop[T any] struct {
	panel             int
	rows              []T
	first, fresh, end int
}

// lap shows each owned shard every panel of an operand, of which own has this
// engine's rows. A visit gets up to abreast stops, which each shard must take in order.
func lap[T float32 | float64](e *Engine, own []T, width, abreast int, buffers *panelBuffers[T], visit func([]stop[T]) error) error {
	defer e.inPasses.add(time.Now())
	x := operand[T]{e, own, width, buffers}
	receive := func() error { return x.receive(abreast, visit) }
	if e.Layout.Engines == 1 {
		return guarded(receive)
	}
	return e.together(append(e.forPeers(x.send), receive)...)
}

// operand is an engine's side of a matrix that goes round in a lap.
type operand[T float32 | float64] struct {
	*Engine
	own     []T
	width   int
	buffers *panelBuffers[T]
}

func (x operand[T]) ownRows(span Span) []T {
	return x.own[x.localRow(span.First)*x.width:][:span.Len()*x.width]
}

func (x operand[T]) send(peer int) error {
	plan := &x.panels
	for step := range plan.spans {
		for _, span := range plan.spans[(plan.start[peer]+step)%len(plan.spans)] {
			if span.Owner != x.Rank {
				continue
			}
			if _, err := x.Peers.To(peer).Write(raw.Bytes(x.ownRows(span))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x operand[T]) receive(abreast int, visit func([]stop[T]) error) error {
	plan := &x.panels
	count, start := len(plan.spans), plan.start[x.Rank]
	held, stops := make([][]T, count), make([]stop[T], 0, abreast)

	// While peers' rows of the first panel are on their way, the rows of the second begin.
	early := start < plan.last && !x.alone(start) && x.alone(start+1)
	if early {
		first := x.shardsBefore(start + 1)
		if err := visit(append(stops, stop[T]{start + 1, x.ownRows(plan.spans[start+1][0]), first, first, x.shardsBefore(start + 2)})); err != nil {
			return err
		}
	}
	for step, end := start, max(plan.last, start)+count; step < end; step++ {
		panel := step % count
		if step < start+count {
			var err error
			if held[panel], err = x.gather(panel, len(stops)); err != nil {
				return err
			}
		}
		// Rows of panel p are at work from step p to step p+count−1.
		at := stop[T]{panel, held[panel], x.shardsBefore(step - count + 1), x.shardsBefore(step), x.shardsBefore(step + 1)}
		if early && step == start+1 {
			at.end = at.fresh
		}
		stops = append(stops, at)
		if len(stops) == abreast || step == end-1 {
			if err := visit(stops); err != nil {
				return err
			}
			stops = stops[:0]
		}
	}
	return nil
}

// alone reports whether this engine owns all of a panel.
func (e *Engine) alone(panel int) bool {
	spans := e.panels.spans[panel]
	return len(spans) == 1 && spans[0].Owner == e.Rank
}

// shardsBefore counts the owned shards whose rows lie before a panel.
func (e *Engine) shardsBefore(panel int) int {
	return sort.Search(len(e.shards), func(i int) bool { return e.shards[i].first >= panel*graph.PanelSize })
}

// gather returns one panel, from this engine and its peers. Narrow panels that pass at
// the same time take different slots of the buffer.
func (x operand[T]) gather(panel, slot int) ([]T, error) {
	plan := &x.panels
	spans := plan.spans[panel]
	if x.alone(panel) {
		return x.ownRows(spans[0]), nil
	}

	buffer := &x.buffers.passing
	if panel >= plan.start[x.Rank] && panel < plan.last {
		buffer, slot = &x.buffers.kept[panel], 0
	}
	if size := min(graph.PanelSize, x.Rows()) * max(x.width, linalg.BlockWidth); len(*buffer) < size {
		*buffer = allocateOf[T](size)
	}
	base, rows := panel*graph.PanelSize, (*buffer)[slot*graph.PanelSize*x.width:]
	for _, span := range spans {
		dst := rows[(span.First-base)*x.width:][:span.Len()*x.width]
		if span.Owner == x.Rank {
			copy(dst, x.ownRows(span))
			continue
		}
		start := time.Now()
		if _, err := io.ReadFull(x.Peers.From(span.Owner), raw.Bytes(dst)); err != nil {
			return nil, err
		}
		plan.waited += time.Since(start)
	}
	return rows[:(spans[len(spans)-1].End-base)*x.width], nil
}

// allocateOf is [allocate] for other types.
func allocateOf[T float32 | float64 | uint32](count int) []T {
	words := allocate((count*int(unsafe.Sizeof(T(0))) + 7) / 8)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), count)
}
