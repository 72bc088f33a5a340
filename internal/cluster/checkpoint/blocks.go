package checkpoint

import (
	"context"
	"fmt"
	"io"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// Blocks is the tall data of a checkpoint. It is stored in parts, each a run of shards.
// For each shard a part has its rows of each block, so any later owner can read just
// its own shards.
type Blocks struct {
	Store  *store.Store
	Folder store.Saved
	Live   linalg.Tall
}

func partObject(firstRow int) string { return fmt.Sprintf("rows-%010d", firstRow) }

// eachShard passes the bytes of each shard in a span to move.
func (b Blocks) eachShard(ctx context.Context, e *engine.Engine, span engine.Span, move func([]byte) (int, error)) error {
	for size, first := graph.ShardSize(e.Rows()), span.First; first < span.End; first += size {
		for _, block := range b.Live {
			data, err := e.SpanData(block, engine.Span{First: first, End: min(first+size, span.End)})
			if err != nil {
				return err
			}
			if _, err := move(raw.Bytes(data)); err != nil {
				return err
			}
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Save writes a part for each of an engine's runs.
func (b Blocks) Save(ctx context.Context, e *engine.Engine) error {
	for _, run := range e.Layout.Runs() {
		if run.Owner != e.Rank {
			continue
		}
		err := b.Store.WriteSaved(ctx, b.Folder, partObject(run.First), func(w io.Writer) error {
			return b.eachShard(ctx, e, run, w.Write)
		})
		if err != nil {
			return fmt.Errorf("writing a checkpoint: %w", err)
		}
	}
	return nil
}

// Restore gives an engine its rows of the blocks, as they were after so many
// operations. parts has the first row of each part.
func (b Blocks) Restore(ctx context.Context, e *engine.Engine, operations uint64, parts []int) error {
	if err := e.Resume(operations, b.Live); err != nil {
		return err
	}
	parts = append(parts, e.Rows())
	for _, run := range e.Layout.Runs() {
		for i, first := range parts[:len(parts)-1] {
			span := engine.Span{First: max(first, run.First), End: min(parts[i+1], run.End)}
			if run.Owner != e.Rank || span.Len() <= 0 {
				continue
			}
			if err := b.restoreSpan(ctx, e, first, span); err != nil {
				return fmt.Errorf("%s: %w", partObject(first), orUnreadable(ctx, b.Store, orDamaged(err)))
			}
		}
	}
	return nil
}

func (b Blocks) restoreSpan(ctx context.Context, e *engine.Engine, part int, span engine.Span) error {
	bytesOf := func(rows int) int64 { return int64(8 * rows * b.Live.Columns()) }
	object, err := b.Store.OpenSaved(ctx, b.Folder, partObject(part), bytesOf(span.First-part), bytesOf(span.Len()))
	if err != nil {
		return err
	}
	defer object.Close()
	return b.eachShard(ctx, e, span, func(p []byte) (int, error) { return io.ReadFull(object, p) })
}
