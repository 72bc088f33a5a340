package engine

import (
	"context"
	"io"
	"sort"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// A row meets the panels in order from its own, wrapping round. So a product
// makes one lap from the engine's first panel, in which rows join as the lap
// passes them, and then goes on until the last rows to join have come full circle.
// Panels met twice are kept in between. With contiguous shards those are the
// engine's own, and every other panel passes through one buffer.
//
// Each engine sends its rows to each peer in the order of that peer's lap. Sending
// waits for nothing but the reader, so the exchange cannot deadlock.

// panelPlan is the fixed part of every product.
type panelPlan struct {
	spans   [][]Span    // by panel
	start   []int       // by engine: its first panel
	last    int         // this engine's last panel
	kept    [][]float64 // by panel: the buffer of one that is met twice
	passing []float64
}

func planPanels(l Layout, rank int) panelPlan {
	count := (l.Rows + graph.PanelSize - 1) / graph.PanelSize
	plan := panelPlan{spans: make([][]Span, count), start: make([]int, l.Engines), kept: make([][]float64, count)}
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

// product sets y = A·x.
func (e *Engine) product(ctx context.Context, y, x matrix) error {
	multiply := func() error { return e.multiply(ctx, y, x) }
	if e.Layout.Engines == 1 {
		return guarded(multiply)
	}
	return e.together(append(e.forPeers(func(peer int) error { return e.sendPanels(peer, x) }), multiply)...)
}

func (e *Engine) sendPanels(peer int, x matrix) error {
	plan := &e.panels
	for step := range plan.spans {
		for _, span := range plan.spans[(plan.start[peer]+step)%len(plan.spans)] {
			if span.Owner != e.Rank {
				continue
			}
			if _, err := e.Peers.To(peer).Write(raw.Bytes(x.rows(e.localRow(span.First), span.Len()).data)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) multiply(ctx context.Context, y, x matrix) error {
	plan := &e.panels
	count, start := len(plan.spans), plan.start[e.Rank]
	held := make([][]float64, count)
	for step := start; step < max(plan.last, start)+count; step++ {
		panel := step % count
		if step < start+count {
			var err error
			if held[panel], err = e.gatherPanel(panel, x); err != nil {
				return err
			}
		}
		// Rows of panel p are at work from step p to step p+count−1.
		shards := e.shards[e.shardsBefore(step-count+1):e.shardsBefore(step+1)]
		err := e.parallel(ctx, len(shards), func(_, i int) error {
			s := &shards[i]
			dst := y.rows(s.local, s.count).data
			if s.first/graph.PanelSize == step {
				clear(dst)
			}
			s.rows.AddProduct(dst, panel, held[panel], x.width)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// shardsBefore counts the owned shards whose rows lie before a panel.
func (e *Engine) shardsBefore(panel int) int {
	return sort.Search(len(e.shards), func(i int) bool { return e.shards[i].first >= panel*graph.PanelSize })
}

// gatherPanel returns one panel of x, from this engine and its peers.
func (e *Engine) gatherPanel(panel int, x matrix) ([]float64, error) {
	plan := &e.panels
	spans := plan.spans[panel]
	if own := spans[0]; len(spans) == 1 && own.Owner == e.Rank {
		return x.rows(e.localRow(own.First), own.Len()).data, nil
	}

	buffer := &plan.passing
	if panel >= plan.start[e.Rank] && panel < plan.last {
		buffer = &plan.kept[panel]
	}
	if *buffer == nil {
		*buffer = allocate(min(graph.PanelSize, e.Rows()) * linalg.BlockWidth)
	}
	whole, base := matrix{*buffer, x.width}, panel*graph.PanelSize
	for _, span := range spans {
		dst := whole.rows(span.First-base, span.Len()).data
		if span.Owner == e.Rank {
			copy(dst, x.rows(e.localRow(span.First), span.Len()).data)
		} else if _, err := io.ReadFull(e.Peers.From(span.Owner), raw.Bytes(dst)); err != nil {
			return nil, err
		}
	}
	return whole.rows(0, spans[len(spans)-1].End-base).data, nil
}
