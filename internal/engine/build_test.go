package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/models"
)

func plainDot(x, y []float32) float64 {
	sum := 0.0
	for k := range x {
		sum += float64(x[k]) * float64(y[k]) // exact, so fusing changes nothing
	}
	return sum
}

func TestJoinEqualsBruteForce(t *testing.T) {
	for _, size := range []struct{ n, d int }{{2, 3}, {777, 1}, {777, 2}, {4500, 3}, {2311, 33}, {1031, 64}, {601, 257}, {301, 2048}} {
		for _, kind := range []models.Kind{models.Sphere, models.Gaussian, models.Mixture} {
			model := models.Model{Kind: kind, N: size.n, D: size.d, P: 0.01, Seed: 5}
			if kind == models.Mixture {
				model.Mu = 0.4
			}
			if model.Validate() == nil {
				t.Run(fmt.Sprint(kind, size), func(t *testing.T) {
					t.Parallel()
					checkJoin(t, model)
				})
			}
		}
	}
}

func checkJoin(t *testing.T, model models.Model) {
	thresholds, err := model.Thresholds()
	if err != nil {
		t.Fatal(err)
	}
	n, d := model.N, model.D
	rows := make([]float32, n*d)
	model.Fill(rows, 0)
	want, weakest := make([][]uint32, n), 1e300
	for i := range n {
		for j := range i {
			if dot := plainDot(rows[i*d:][:d], rows[j*d:][:d]); dot >= thresholds.Dot {
				want[i], want[j], weakest = append(want[i], uint32(j)), append(want[j], uint32(i)), min(weakest, dot)
			}
		}
	}
	components := countComponents(want)

	for name, layout := range layouts(n) {
		// The weakest edge gives the same graph, with that pair right at the threshold.
		spec := engine.JoinSpec{Vectors: engine.ModelVectors{Model: model}, Threshold: weakest}
		engines := newTeam(t, layout, 2)
		loaded := engines.load(t, func(e *engine.Engine) (engine.Loaded, error) { return e.Join(t.Context(), spec) })
		engines.eachRow(t, func(row int, cols []uint32, _ []float64) {
			if !slices.Equal(cols, want[row]) {
				t.Fatalf("%s: row %d is %v, want %v", name, row, cols, want[row])
			}
		})
		if loaded.PairsTested != int64(n*(n-1)/2) || loaded.Rows != n || loaded.Components != components {
			t.Errorf("%s: %d pairs tested, %d rows and %d components, want each pair once, %d and %d",
				name, loaded.PairsTested, loaded.Rows, loaded.Components, n, components)
		}
	}
}

func countComponents(neighbours [][]uint32) int {
	seen, count := make([]bool, len(neighbours)), 0
	for start := range neighbours {
		if !seen[start] {
			count++
		}
		for stack := []uint32{uint32(start)}; len(stack) > 0; {
			v := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; !seen[v] {
				seen[v], stack = true, append(stack, neighbours[v]...)
			}
		}
	}
	return count
}

func TestJoinStopsAtItsBudget(t *testing.T) {
	model := models.Model{Kind: models.Sphere, N: 3000, D: 4, Seed: 1}
	engines := newTeam(t, engine.Balance(model.N, 2, nil), 2)
	errs := make([]error, len(engines))
	_ = engines.each(func(e *engine.Engine) error {
		_, errs[e.Rank] = e.Join(t.Context(), engine.JoinSpec{Vectors: engine.ModelVectors{Model: model}, Threshold: -2, MaxEntries: 1000})
		return nil
	})
	if !slices.ContainsFunc(errs, fault.IsInput) || slices.Contains(errs, nil) {
		t.Errorf("got %v", errs)
	}
}

type chunks []graph.Entries

func (c chunks) Chunks() int             { return len(c) }
func (c chunks) Rules() graph.MergeRules { return graph.MergeRules{Weighted: true} }

func (c chunks) Chunk(_ context.Context, i int) (graph.Entries, error) {
	if c[i].Rows == nil {
		return c[i], errUnreadable
	}
	return c[i], nil
}

var errUnreadable = errors.New("unreadable")

func TestIngestAddsRepeatsInFileOrder(t *testing.T) {
	const n = 1500
	r, want := rand.New(rand.NewPCG(5, 6)), make(enginetest.Matrix, n)
	listing := make(chunks, 23)
	for i := range listing {
		for range 1 + r.IntN(900) {
			// Few distinct pairs, so that most repeat in several chunks.
			a, b, w := r.IntN(30)*50, r.IntN(30)*50, r.ExpFloat64()
			row, col, chunk := min(a, b), max(a, b), &listing[i]
			chunk.Rows, chunk.Cols, chunk.Weights = append(chunk.Rows, uint32(row)), append(chunk.Cols, uint32(col)), append(chunk.Weights, w)
			want.Set(row, col, want[row][col]+w)
		}
	}
	whole, _ := want.Rows(0, n)
	for name, layout := range layouts(n) {
		engines := newTeam(t, layout, 3)
		engines.load(t, func(e *engine.Engine) (engine.Loaded, error) { return e.Ingest(t.Context(), listing, nil) })
		engines.eachRow(t, func(row int, cols []uint32, weights []float64) {
			if wantCols, wantWeights := whole.Row(row); !slices.Equal(cols, wantCols) || !slices.Equal(weights, wantWeights) {
				t.Fatalf("%s: row %d differs", name, row)
			}
		})

		broken := slices.Clone(listing)
		broken[11] = graph.Entries{}
		var seen [5]error
		_ = newTeam(t, layout, 1).each(func(e *engine.Engine) error {
			_, seen[e.Rank] = e.Ingest(t.Context(), broken, nil)
			return nil
		})
		if err := errors.Join(seen[:]...); !errors.Is(err, errUnreadable) {
			t.Errorf("%s: an unreadable chunk gave %v", name, err)
		}
	}
}
