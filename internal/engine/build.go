package engine

import (
	"context"
	"io"
	"sync"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
)

// outboxBytes gathers small writes to a peer into messages of a useful size.
const outboxBytes = 128 << 10

// Loaded describes the rows that some engines have built.
type Loaded struct {
	graph.Stats
	Merged      graph.MergeCounts
	PairsTested int64
	Components  int // of the whole graph; only engine 0 reports them
}

// Add counts in another engine's rows.
func (l *Loaded) Add(other Loaded) {
	l.Merge(other.Stats)
	l.Merged.Repeats += other.Merged.Repeats
	l.Merged.Mirrored += other.Merged.Mirrored
	l.Merged.Zeros += other.Merged.Zeros
	l.PairsTested += other.PairsTested
	l.Components += other.Components
}

// build stores the missing shards, which come in so many runs of whole shards, and
// describes all that are owned. A run may include other shards.
func (e *Engine) build(ctx context.Context, runs int, source func(run int) (graph.CSR, error)) (Loaded, error) {
	var (
		mu     sync.Mutex
		forest *graph.Forest
		held   []*graph.Rows
	)
	if !e.SkipComponents {
		forest = graph.NewForest(e.Rows())
		for _, s := range e.shards {
			if !e.missing(s.number) {
				held = append(held, s.rows)
			}
		}
	}
	link := func(rows graph.CSR) {
		if forest != nil {
			mu.Lock()
			defer mu.Unlock()
			forest.LinkRows(rows)
		}
	}
	err := e.parallel(ctx, runs+len(held), func(_, run int) error {
		if run >= runs {
			link(held[run-runs].CSR())
			return nil
		}
		rows, err := source(run)
		if err != nil {
			return err
		}
		for from := 0; from < rows.Len(); from += e.shardSize {
			if shard := (rows.First + from) / e.shardSize; e.Layout.Owners[shard] == e.Rank && e.missing(shard) {
				e.put(rows.Slice(from, min(from+e.shardSize, rows.Len())))
			}
		}
		link(rows)
		return nil
	})
	if err != nil {
		return Loaded{}, err
	}
	loaded := Loaded{PairsTested: e.PairsTested()}
	for _, s := range e.shards {
		loaded.Merge(e.Holding.shards[s.number].stats)
	}
	if forest != nil {
		loaded.Components, err = e.countComponents(forest)
	}
	return loaded, err
}

// countComponents merges the engines' forests up a binary tree to engine 0.
func (e *Engine) countComponents(forest *graph.Forest) (int, error) {
	parents := make([]uint32, min(graph.PanelSize, e.Rows()))
	for stride := 1; stride < e.Layout.Engines; stride *= 2 {
		if e.Rank&stride != 0 {
			_, err := e.Peers.To(e.Rank - stride).Write(raw.Bytes(forest.Parents))
			return 0, err
		}
		for first := 0; first < e.Rows() && e.Rank+stride < e.Layout.Engines; first += len(parents) {
			part := parents[:min(len(parents), e.Rows()-first)]
			if _, err := io.ReadFull(e.Peers.From(e.Rank+stride), raw.Bytes(part)); err != nil {
				return 0, err
			}
			for i, parent := range part {
				forest.Link(uint32(first+i), parent)
			}
		}
	}
	return forest.Components, nil
}
