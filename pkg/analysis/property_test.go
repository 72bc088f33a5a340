package analysis_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

var firstSeed = flag.Int("first-seed", 0, "of the graphs in TestEverySpectrumIsRightOrFails")

const epsilon = 0x1p-52

// problem is one request for a graph's spectrum.
type problem struct {
	operator analysis.Operator
	eigen.Options
}

func randomProblem(r *rand.Rand, n int) problem {
	k := pick(r, 1, 1, 2, 3, 4, 5, 8, 9, 12, 16, 17, 24, 40)
	if n < 700 && r.IntN(30) == 0 {
		k = 1 + r.IntN(n)
	}
	p := problem{
		operator: pick(r, analysis.Adjacency, analysis.Centered, analysis.DoubleCentered, analysis.Normalized,
			analysis.Laplacian, analysis.Laplacian, analysis.NormalizedLaplacian),
		Options: eigen.Options{K: min(k, n), Which: pick(r, eigen.Largest, eigen.Smallest, eigen.Smallest, eigen.Magnitude, eigen.Both)},
	}
	p.Tolerance, p.MaxIterations = pick(r, 1e-1, 1e-2, 1e-3, 1e-3, 1e-4, 1e-6, 1e-8, 1e-8, 1e-8, 1e-10, 1e-12), 800
	if p.K <= 16 && r.IntN(2) == 0 {
		p.Width = p.StepWidth(1 << 20) // the blocks of a large graph, on a small one
	}
	return p
}

// wanted picks from all the eigenvalues, which descend. It returns magnitudes for eigen.Magnitude,
// whose ties may go either way within the accuracy, and the scale that the rule takes.
func (p problem) wanted(all []float64, zero float64) (values []float64, scale float64) {
	n, k := len(all), p.K
	switch p.Which {
	case eigen.Largest:
		values = all[:k]
	case eigen.Smallest:
		values = all[n-k:]
	case eigen.Both:
		values = slices.Concat(all[:k], all[max(k, n-k):])
	case eigen.Magnitude:
		values = magnitudes(all)[:k]
	}
	if scale = floats.Norm(values, math.Inf(1)); scale > zero {
		return values, scale
	}
	for _, size := range magnitudes(all) {
		if size > zero {
			scale = size
		}
	}
	return values, scale
}

func magnitudes(values []float64) []float64 {
	sizes := make([]float64, len(values))
	for i, v := range values {
		sizes[i] = math.Abs(v)
	}
	slices.SortFunc(sizes, func(a, b float64) int { return cmp.Compare(b, a) })
	return sizes
}

// check solves a problem, and reports whether that converged.
func (p problem) check(t *testing.T, g *gluedGraph, m enginetest.Matrix) bool {
	t.Helper()
	rig := enginetest.Load(t, m)
	got, err := analysis.Spectrum(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, p.operator, p.Options)
	if err != nil {
		t.Fatal(err)
	}
	all := g.eigenvalues(t, p.operator)
	norm := floats.Norm(all, math.Inf(1))
	noise := 256 * epsilon * norm
	if p.operator == analysis.Adjacency || p.operator == analysis.Centered || p.operator == analysis.DoubleCentered {
		noise = max(noise, 64*epsilon*rig.Loaded.MaxRowSum)
	}
	zero := noise
	if p.operator == analysis.Laplacian || p.operator == analysis.NormalizedLaplacian {
		zero, noise = 32*epsilon*norm, 64*epsilon*norm
	}
	want, scale := p.wanted(all, zero)
	accuracy := max(p.Tolerance, 1e-3) * scale
	if got.Stop != linalg.Converged {
		if got.Stop == linalg.Rounding && min(accuracy, p.Tolerance*norm) > 1e-11*max(norm, rig.Loaded.MaxRowSum/100) {
			t.Errorf("blames rounding for residuals %.1e, with the norm %.1e and the scale %.1e", got.Residuals, norm, scale)
		}
		return false
	}

	values := got.Values
	if p.Which == eigen.Magnitude {
		values = magnitudes(values)
	}
	if len(values) != len(want) || floats.Distance(values, want, math.Inf(1)) > accuracy+noise {
		t.Fatalf("after %d iterations, with the norm %.1e and residuals %.1e:\ngot  %.6g\nwant %.6g", got.Iterations, norm, got.Residuals, values, want)
	}
	vectors := rig.Read(t, got.Vectors)
	var gram mat.Dense
	gram.Mul(vectors.T(), vectors)
	apply := sparseOperator(m, p.operator)
	for j, value := range got.Values {
		v := mat.Col(nil, j, vectors)
		residual := apply(v)
		floats.AddScaled(residual, -value, v)
		if r := floats.Norm(residual, 2); r > 1.01*min(p.Tolerance*norm, accuracy)+4*noise {
			t.Errorf("residual %d is %.2e, reported as %.2e, with the norm %.1e and the scale %.1e", j, r, got.Residuals[j], norm, scale)
		}
		gram.Set(j, j, gram.At(j, j)-1)
	}
	if loss := max(mat.Max(&gram), -mat.Min(&gram)); loss > 1e-10 {
		t.Errorf("the vectors are %.1e from orthonormal", loss)
	}
	return true
}

// Each solve is right to the rule, with multiplicity, or says that it did not converge.
func TestEverySpectrumIsRightOrFails(t *testing.T) {
	const problemsEach = 5
	graphs := 40
	if os.Getenv("GEOSPEC_LONG") == "1" {
		graphs = 10_000 / problemsEach
	}
	var converged, cases atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d of %d converged", converged.Load(), cases.Load()); cases.Load() > 100 && 10*converged.Load() < 8*cases.Load() {
			t.Error("too few converged")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+graphs; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 14))
			// Past the whole space, past narrow blocks and a limit on growth, and past one panel.
			size := pick(r, 30, 120, 200, 200, 400, 400, 1000, 1000, 2000)
			if seed%20 == 19 {
				size = pick(r, 8500, 8500, 8500, 24_000, 70_000)
			}
			g := randomGluedGraph(r, size)
			m := g.matrix(r)
			for range problemsEach {
				p := randomProblem(r, len(m))
				t.Run(fmt.Sprintf("n=%d,%s,%s,k=%d,tol=%g,width=%d", len(m), p.operator, p.Which, p.K, p.Tolerance, p.Width), func(t *testing.T) {
					if cases.Add(1); p.check(t, g, m) {
						converged.Add(1)
					}
				})
			}
		})
	}
}
