package worker

import (
	"testing"
	"time"

	"github.com/geospec/geospec/internal/cluster/checkpoint"
	"github.com/geospec/geospec/internal/cluster/store/storetest"
	"github.com/geospec/geospec/pkg/graph"
)

// A search over several slabs has no whole piece until near its end.
func TestAJoinIsSavedAtItsEndOnlyIfItWasLong(t *testing.T) {
	for name, c := range map[string]struct {
		begun     time.Duration
		emptySave bool
		rebuild   bool
		want      int
	}{
		"short":                       {},
		"a save found no whole piece": {emptySave: true, want: 1},
		"a save is overdue":           {begun: 2 * time.Hour, want: 1},
		"short, after a long one":     {begun: 2 * time.Hour, emptySave: true, rebuild: true},
	} {
		t.Run(name, func(t *testing.T) {
			const job = "0123456789abcdef"
			s := storetest.MustOpen(t, t.TempDir())
			a := &archive{
				unsavedPieces: &unsavedPieces{since: time.Now().Add(-c.begun)},
				stored:        checkpoint.Pieces{Store: s, Job: job, Strip: 256}, every: time.Hour,
			}
			if c.emptySave {
				if err := a.save(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			if c.rebuild {
				a.forget()
			}
			a.Add(graph.Piece{B: 256, Pairs: []graph.Pair{{A: 1, B: 2}}})
			if err := a.Finish(t.Context()); err != nil {
				t.Fatal(err)
			}
			if objects, err := checkpoint.TileObjects(t.Context(), s, job); err != nil || len(objects) != c.want {
				t.Errorf("it saved %q (%v), want %d objects", objects, err, c.want)
			}
		})
	}
}
