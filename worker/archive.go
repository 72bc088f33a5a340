package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/checkpoint"
	"github.com/geospec/geospec/pkg/graph"
)

// unsavedPieces is those that this worker has tested since it last saved any.
type unsavedPieces struct {
	mu     sync.Mutex
	pieces []graph.Piece
	since  time.Time // of the last save, or the start of the join
	saves  int
}

// archive saves the pieces of a long join, as an [engine.Archive]. A join that ends
// before its first save is due saves nothing.
type archive struct {
	*unsavedPieces
	stored  checkpoint.Pieces
	objects []string // this worker's share of those saved before
	prefix  string   // of the names of new ones
	log     *slog.Logger

	saving sync.Mutex
}

func (a *archive) Add(piece graph.Piece) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pieces = append(a.pieces, piece)
}

func (a *archive) Recall(ctx context.Context, wanted func(graph.Piece) bool, found func(graph.Piece) error) error {
	for _, object := range a.objects {
		if err := a.stored.Read(ctx, object, wanted, found); errors.Is(err, checkpoint.ErrDamaged) {
			a.log.Warn("testing saved pieces again", "object", object, "cause", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) Finish(ctx context.Context) error {
	a.mu.Lock()
	if a.saves == 0 && len(a.objects) == 0 {
		a.pieces = nil
	}
	a.mu.Unlock()
	return a.save(ctx)
}

func (a *archive) save(ctx context.Context) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	a.mu.Lock()
	pieces := a.pieces
	if a.since = time.Now(); len(pieces) > 0 {
		a.saves++
	}
	object := fmt.Sprint(a.prefix, a.saves)
	a.mu.Unlock()
	if len(pieces) == 0 {
		return nil
	}
	if err := a.stored.Write(ctx, object, pieces); err != nil {
		return fmt.Errorf("saving pieces of the join: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pieces = append([]graph.Piece(nil), a.pieces[len(pieces):]...)
	return nil
}

// keepSaving saves at intervals until ctx ends.
func (a *archive) keepSaving(ctx context.Context, every time.Duration) error {
	for {
		a.mu.Lock()
		if a.since.IsZero() {
			a.since = time.Now()
		}
		due := a.since.Add(every)
		a.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Until(due)):
		}
		if err := a.save(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
}
