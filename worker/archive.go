package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/cluster/checkpoint"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/graph"
)

// unsavedPieces is those that have come to this worker since it last saved any.
type unsavedPieces struct {
	mu     sync.Mutex
	pieces []graph.Piece
	shards []*graph.Rows
	since  time.Time // of the last save, or the start of the join
	saves  int
	long   bool // a save has come due, even if no piece was whole by then
}

// archive saves the pieces of a long join, as an [engine.Archive]. A join that ends
// before its first save is due saves nothing.
type archive struct {
	*unsavedPieces
	stored  checkpoint.Pieces
	rows    int
	objects []string // this worker's share of the saved tiles
	prefix  string   // of the names of new ones
	every   time.Duration
	log     *slog.Logger

	saving sync.Mutex
}

func (a *archive) Add(piece graph.Piece) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pieces = append(a.pieces, piece)
}

func (a *archive) AddShard(rows *graph.Rows) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shards = append(a.shards, rows)
}

func (a *archive) Recall(ctx context.Context, wanted func(graph.Piece) bool, found func(graph.Piece) error) error {
	return a.readAll(a.objects, func(object string) error { return a.stored.ReadTiles(ctx, object, wanted, found) })
}

func (a *archive) RecallShards(ctx context.Context, wanted func(first int) bool, found func(graph.CSR)) error {
	objects, err := a.stored.ShardObjects(ctx, a.rows, wanted)
	if err != nil {
		return err
	}
	return a.readAll(objects, func(object string) error { return a.stored.ReadShards(ctx, object, wanted, found) })
}

func (a *archive) readAll(objects []string, read func(object string) error) error {
	for _, object := range objects {
		a.mu.Lock()
		a.long = true
		a.mu.Unlock()
		if err := read(object); errors.Is(err, checkpoint.ErrDamaged) {
			a.log.Warn("making saved pieces again", "object", object, "cause", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) Finish(ctx context.Context) error {
	overdue := a.untilDue() <= 0
	a.mu.Lock()
	short := !a.long && !overdue
	if short {
		a.pieces, a.shards = nil, nil
	}
	a.mu.Unlock()
	if short {
		return nil
	}
	return a.save(ctx)
}

func (a *archive) save(ctx context.Context) (err error) {
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mu.Lock()
	pieces, shards := a.pieces, a.shards
	a.since, a.saves, a.long = time.Now(), a.saves+1, true
	object := fmt.Sprint(a.prefix, a.saves)
	a.mu.Unlock()
	if len(pieces) > 0 {
		err = a.stored.WriteTiles(ctx, object, pieces)
	} else if len(shards) > 0 {
		err = a.stored.WriteShards(ctx, object, shards)
	}
	if err != nil {
		return fmt.Errorf("saving pieces of the join: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pieces, a.shards = append([]graph.Piece(nil), a.pieces[len(pieces):]...), append([]*graph.Rows(nil), a.shards[len(shards):]...)
	return nil
}

// forget ends a join, so that a later rebuild is timed from its own start.
func (u *unsavedPieces) forget() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.since, u.long = time.Time{}, false
}

// untilDue returns the time to the next save. Its first call marks the start of the join.
func (a *archive) untilDue() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.since.IsZero() {
		a.since = time.Now()
	}
	return a.every - time.Since(a.since)
}

// keepSaving saves at intervals until ctx ends. The first save is after wait.
func (a *archive) keepSaving(ctx context.Context, wait time.Duration) (err error) {
	defer fault.Contain(&err)
	for ; ; wait = a.untilDue() {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		if err := a.save(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
}
