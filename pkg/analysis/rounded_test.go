package analysis_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/small"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

// cartesian returns the Cartesian product of two graphs. Each eigenvalue of its adjacency
// matrix, or of its Laplacian, is a sum of one from each.
func cartesian(a, b enginetest.Matrix) enginetest.Matrix {
	m := make(enginetest.Matrix, len(a)*len(b))
	for v := range m {
		i, j := v/len(b), v%len(b)
		for k, weight := range a[i] {
			m.Set(v, k*len(b)+j, weight)
		}
		for k, weight := range b[j] {
			m.Set(v, i*len(b)+k, weight)
		}
	}
	return m
}

// withoutLoops returns a random graph.
func withoutLoops(n, degree int, seed uint64, weight func(*rand.Rand) float64) enginetest.Matrix {
	m := enginetest.Scattered(n, degree, seed, weight)
	for i := range m {
		delete(m[i], i)
	}
	return m
}

// roundingCounter counts the products that may round.
type roundingCounter struct {
	linalg.Backend
	products int
}

func (c *roundingCounter) Run(ctx context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	for _, op := range ops {
		if product, is := op.(*linalg.OpProduct); is && product.Noise > 0 {
			c.products++
		}
	}
	return c.Backend.Run(ctx, first, ops)
}

// These graphs are large and dense enough for a solve to start with rounded operands.
func TestRoundedOperandsCostNoAccuracy(t *testing.T) {
	dense := withoutLoops(104, 90, 1, enginetest.Unweighted)
	for name, other := range map[string]enginetest.Matrix{
		"even":   withoutLoops(80, 6, 2, enginetest.Unweighted),
		"copies": enginetest.Ring(80),
		"hubs":   withoutLoops(80, 4, 3, func(r *rand.Rand) float64 { return math.Exp(3 * r.NormFloat64()) }),
		"faint":  withoutLoops(80, 20, 4, func(*rand.Rand) float64 { return 1e-7 }),
	} {
		m := cartesian(dense, other)
		for operator, p := range map[analysis.Operator]problem{
			analysis.Adjacency: {Options: eigen.Options{K: 20, Which: eigen.Largest}},
			analysis.Laplacian: {Options: eigen.Options{K: 6, Width: 8, Which: eigen.Smallest}},
		} {
			t.Run(fmt.Sprint(name, ",", operator), func(t *testing.T) {
				t.Parallel()
				form := func(m enginetest.Matrix) *mat.Dense {
					if operator == analysis.Laplacian {
						m = enginetest.LaplacianOf(m)
					}
					return m.Dense()
				}
				var all []float64
				seconds := enginetest.Eigenvalues(t, form(other))
				for _, a := range enginetest.Eigenvalues(t, form(dense)) {
					for _, b := range seconds {
						all = append(all, a+b)
					}
				}
				slices.Sort(all)
				slices.Reverse(all)

				rig := enginetest.Load(t, m)
				counter := &roundingCounter{Backend: rig.Engine}
				rig.Space, p.Tolerance, p.MaxIterations = linalg.NewSpace(t.Context(), counter, 1), eigen.DefaultTolerance, 5000
				got, err := analysis.Spectrum(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, operator, p.Options)
				if err != nil || got.Stop != linalg.Converged || counter.products == 0 {
					t.Fatalf("after %d products that may round: %+v, %v", counter.products, got, err)
				}
				want, scale := p.wanted(all, 0)
				allowed := min(p.Tolerance*floats.Norm(all, math.Inf(1)), 1e-3*scale)
				if floats.Distance(got.Values, want, math.Inf(1)) > allowed {
					t.Errorf("got  %.12g\nwant %.12g", got.Values, want)
				}
				vectors, apply := rig.Read(t, got.Vectors), sparseOperator(m, operator)
				for j, value := range got.Values {
					v := mat.Col(nil, j, vectors)
					if r := floats.Norm(floats.AddScaledTo(v, apply(v), -value, v), 2); r > 1.01*allowed {
						t.Errorf("residual %d is %.2e, and %.2e is allowed", j, r, allowed)
					}
				}
				var gram mat.Dense
				if gram.Mul(vectors.T(), vectors); !mat.EqualApprox(&gram, small.Identity(len(got.Values)), 1e-11) {
					t.Errorf("the vectors are not orthonormal: %.1e", mat.Formatted(&gram))
				}
			})
		}
	}
}
