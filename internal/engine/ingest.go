package engine

import (
	"context"
	"slices"

	"github.com/geospec/geospec/pkg/graph"
)

// Listing gives any engine any chunk of the entries of a user's file.
type Listing interface {
	Chunks() int
	Chunk(ctx context.Context, i int) (graph.Entries, error)
	Rules() graph.MergeRules
}

// MergedRows returns the most rows that are staged and merged as a unit. Entries go
// to the units at random, so there should be few enough for their ends to stay in cache.
func MergedRows(rows int) int {
	const fewUnits, mostRows = 512, 2048
	size := graph.ShardSize(rows)
	for size*fewUnits < rows && size < mostRows {
		size *= 2
	}
	return size
}

// Ingest builds the missing rows of a user's graph. The engines take turns to read
// a chunk and route its entries to the owners of both ends, who take the chunks
// in file order. progress, if not nil, is told concurrently the share that is done, of which
// filing the chunks and merging the rows are each half. The merge counts cover only the rows that it builds.
func (e *Engine) Ingest(ctx context.Context, listing Listing, progress func(share float64)) (Loaded, error) {
	if progress == nil {
		progress = func(float64) {}
	}
	var own []*graph.Merger
	mergers := make([]*graph.Merger, len(e.Layout.Owners)) // by shard; nil for those of others
	for _, span := range e.missingSpans(MergedRows(e.Rows())) {
		own = append(own, graph.NewMerger(span.First, span.Len(), listing.Rules()))
		for row := span.First; row < span.End; row += e.shardSize {
			mergers[row/e.shardSize] = own[len(own)-1]
		}
	}
	if e.Holders != nil && !slices.Contains(e.Holders, Nobody) {
		return e.build(ctx, 0, nil)
	}
	routed, stopped := make(chan graph.Entries, 1), make(chan struct{})
	route := func() error {
		for i := e.Rank; i < listing.Chunks(); i += e.Layout.Engines {
			chunk, err := listing.Chunk(ctx, i)
			if err == nil {
				chunk, err = e.route(chunk)
			}
			if err != nil {
				close(routed)
				return err
			}
			select {
			case routed <- chunk:
			case <-stopped:
				return nil
			}
		}
		return nil
	}
	collect := func() error {
		defer close(stopped)
		for i := range listing.Chunks() {
			var chunk graph.Entries
			var err error
			open := true
			if reader := i % e.Layout.Engines; reader == e.Rank {
				chunk, open = <-routed
			} else {
				chunk, err = graph.ReadEntries(e.Peers.From(reader))
			}
			if err != nil || !open {
				return err
			}
			if err := e.file(ctx, chunk, mergers); err != nil {
				return err
			}
			progress(float64(i+1) / float64(listing.Chunks()) / 2)
		}
		return nil
	}
	if err := e.together(route, collect); err != nil {
		return Loaded{}, err
	}
	return e.merge(ctx, own, listing.Rules(), func(share float64) { progress((1 + share) / 2) })
}

// route sends each peer the entries that touch its missing rows, and returns this engine's.
func (e *Engine) route(chunk graph.Entries) (graph.Entries, error) {
	if e.Layout.Engines == 1 {
		return chunk, nil
	}
	parts := make([]graph.Entries, e.Layout.Engines)
	wanter := func(row uint32) int {
		if shard := int(row >> e.shardBits); e.missing(shard) {
			return e.Layout.Owners[shard]
		}
		return Nobody
	}
	add := func(owner, i int) {
		if owner == Nobody {
			return
		}
		part := &parts[owner]
		part.Rows, part.Cols = append(part.Rows, chunk.Rows[i]), append(part.Cols, chunk.Cols[i])
		if chunk.Weights != nil {
			part.Weights = append(part.Weights, chunk.Weights[i])
		}
	}
	for i, row := range chunk.Rows {
		a, b := wanter(row), wanter(chunk.Cols[i])
		if add(a, i); b != a {
			add(b, i)
		}
	}
	for peer, part := range parts {
		if peer != e.Rank {
			if err := graph.WriteEntries(e.Peers.To(peer), part); err != nil {
				return graph.Entries{}, err
			}
		}
	}
	return parts[e.Rank], nil
}

// file hands each entry, and its mirror image, to the merger of its row.
func (e *Engine) file(ctx context.Context, chunk graph.Entries, mergers []*graph.Merger) error {
	return e.parallel(ctx, 2, func(_, side int) error {
		rows, cols, mirrored, weight := chunk.Rows, chunk.Cols, side == 1, 1.0
		if mirrored {
			rows, cols = cols, rows
		}
		for i, row := range rows {
			if chunk.Weights != nil {
				weight = chunk.Weights[i]
			}
			if m := mergers[row>>e.shardBits]; m != nil && (!mirrored || row != cols[i]) {
				m.Add(row, cols[i], weight, mirrored)
			}
		}
		return nil
	})
}

// Adopt builds the owned rows from a source that can give any shard whole.
func (e *Engine) Adopt(ctx context.Context, rows func(first, count int) (graph.CSR, error)) (Loaded, error) {
	return e.build(ctx, len(e.shards), func(_, i int) (graph.CSR, error) {
		return rows(e.shards[i].first, e.shards[i].count)
	})
}
