package analysis_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

func weightedPath(n int, middle float64) enginetest.Matrix {
	m := make(enginetest.Matrix, n)
	for i := 1; i < n; i++ {
		m.Set(i-1, i, 1)
	}
	m.Set(n/2-1, n/2, middle)
	return m
}

func cubicTorus(side int) enginetest.Matrix {
	m := make(enginetest.Matrix, side*side*side)
	for i := range m {
		for _, step := range []int{1, side, side * side} {
			m.Set(i, i-i/step%side*step+(i/step+1)%side*step, 1)
		}
	}
	return m
}

// pathValue returns the j-th eigenvalue of the Laplacian of a path, from 0.
func pathValue(n, j int) float64 { return 2 - 2*math.Cos(math.Pi*float64(j)/float64(n)) }

func lowest(t *testing.T, rig enginetest.Rig, name analysis.Operator, k int, tolerance float64) *eigen.Pairs {
	t.Helper()
	opts := eigen.Options{Control: defaultControl, K: k, Which: eigen.Smallest}
	opts.Tolerance = tolerance
	got, err := analysis.Spectrum(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestSmallLaplacianValuesBesideALargeNorm(t *testing.T) {
	starAndPaths := []enginetest.Matrix{enginetest.Star(100_001)}
	for i := range 8 {
		starAndPaths = append(starAndPaths, weightedPath(150+17*i, 1))
	}
	looped := weightedPath(600, 1)
	looped.Set(7, 7, 1e20)
	for _, c := range []struct {
		name string
		m    enginetest.Matrix
		want []float64
	}{
		{"a star beside paths", enginetest.Beside(starAndPaths...), make([]float64, 9)},
		{
			"a smaller star, past the zeros", enginetest.Beside(append(starAndPaths[1:], enginetest.Star(10_000))...),
			append([]float64{pathValue(252, 1), pathValue(269, 1)}, make([]float64, 9)...),
		},
		{
			"a torus beside a heavy edge", enginetest.Beside(cubicTorus(24), weightedPath(2, 1e7)),
			append(slices.Repeat([]float64{pathValue(12, 1)}, 6), 0, 0),
		},
		{"a path with a heavy self-loop", looped, []float64{pathValue(600, 2), pathValue(600, 1), 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			got := lowest(t, enginetest.Load(t, c.m), analysis.Laplacian, len(c.want), eigen.DefaultTolerance)
			if got.Stop != linalg.Converged || floats.Distance(got.Values, c.want, math.Inf(1)) > 1e-5*c.want[0] ||
				slices.Max(got.Residuals) > 1e-3*c.want[0] {
				t.Errorf("%s: got %v with residuals %.1e, want %v", got.Stop, got.Values, got.Residuals, c.want)
			}
		})
	}
}

// As the middle edge grows, its ends become one vertex of twice the mass.
func TestAPathWithAHeavyEdgeIsRightOrFails(t *testing.T) {
	want := []float64{pathValue(600, 2), pathValue(599, 1), 0}
	for weight := 1e4; weight < 1e30; weight *= 100 {
		got := lowest(t, enginetest.Load(t, weightedPath(600, weight)), analysis.Laplacian, 3, eigen.DefaultTolerance)
		right := got.Stop == linalg.Converged && floats.Distance(got.Values, want, math.Inf(1)) < 1e-3*want[0]
		if !right && (got.Stop != linalg.Rounding || weight <= 1e6) {
			t.Errorf("weight %g: %s: got %v, want %v", weight, got.Stop, got.Values, want)
		}
	}
}

// Clusters that a kernel joins by weights far below rounding are as good as components.
func TestBarelyJoinedClustersHaveZerosToWorkingPrecision(t *testing.T) {
	for _, size := range []int{20, 150} {
		cluster := enginetest.Scattered(size, 12, 1, (*rand.Rand).Float64)
		m := enginetest.Copies(cluster, 3)
		m.Set(0, size, 1e-25)
		m.Set(size+1, 2*size, 1e-40)
		for _, name := range []analysis.Operator{analysis.Laplacian, analysis.NormalizedLaplacian} {
			for _, k := range []int{2, 3} {
				got := lowest(t, enginetest.Load(t, m), name, k, eigen.DefaultTolerance)
				if got.Stop != linalg.Converged || floats.Norm(got.Values, 1) > 1e-13 || slices.Max(got.Residuals) > 1e-6 {
					t.Errorf("%s, %d of %d vertices: got %+v", name, k, len(m), got)
				}
			}
		}
	}
}

func TestACollaborationNetworkHasAZeroForEachComponent(t *testing.T) {
	m, _ := readPublished(t, "real/ca-GrQc.txt")
	rig := enginetest.Load(t, m)
	for _, name := range []analysis.Operator{analysis.Laplacian, analysis.NormalizedLaplacian} {
		got := lowest(t, rig, name, 16, 1e-3)
		if got.Stop != linalg.Converged || !slices.Equal(got.Values, make([]float64, 16)) || slices.Max(got.Residuals) > 1e-14 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
