package eigen_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

type matrix = enginetest.Matrix

var everyWhich = []eigen.Which{eigen.Largest, eigen.Smallest, eigen.Magnitude, eigen.Both}

// nearCopies returns paths whose weights differ in the seventh digit.
func nearCopies(count, length int) matrix {
	m := make(matrix, count*length)
	for i := range m {
		if i%length > 0 {
			m.Set(i-1, i, 1+1e-7*float64(i/length))
		}
	}
	return m
}

func hypercube(dim int) matrix {
	m := make(matrix, 1<<dim)
	for i := range m {
		for bit := range dim {
			m.Set(i, i^1<<bit, 1)
		}
	}
	return m
}

func eigenOptions(k int, which eigen.Which) eigen.Options {
	return eigen.Options{K: k, Which: which, Control: eigen.Control{
		Tolerance: eigen.DefaultTolerance, MaxIterations: 5000,
	}}
}

// expected picks from all the eigenvalues, which descend.
func expected(all []float64, k int, which eigen.Which) []float64 {
	n := len(all)
	switch which {
	case eigen.Largest:
		return all[:k]
	case eigen.Smallest:
		return all[n-k:]
	case eigen.Both:
		return slices.Concat(all[:k], all[max(k, n-k):])
	default:
		picked := slices.Clone(all)
		size := func(v float64) float64 { return max(v*(1+1e-9), -v) }
		slices.SortFunc(picked, func(a, b float64) int { return cmp.Compare(size(b), size(a)) })
		picked = picked[:k]
		slices.Sort(picked)
		slices.Reverse(picked)
		return picked
	}
}

// checkEigen compares a solve with the dense eigenvalues, and checks its vectors
// and its evidence with dense products.
func checkEigen(t *testing.T, m matrix, all []float64, opts eigen.Options) {
	t.Helper()
	rig := enginetest.Load(t, m)
	got, err := eigen.Solve(rig.Space, linalg.Adjacency{}, opts)
	if err != nil {
		t.Fatal(err)
	}
	want, norm := expected(all, opts.K, opts.Which), max(all[0], -all[len(all)-1])
	if got.Stop != linalg.Converged || len(got.Values) != len(want) {
		t.Fatalf("stopped with %q after %d iterations and %d values, want %d", got.Stop, got.Iterations, len(got.Values), len(want))
	}
	if got.Norm > norm*(1+1e-12) {
		t.Errorf("the lower bound %g on the norm is above %g", got.Norm, norm)
	}
	vectors := rig.Read(t, got.Vectors)
	var gram, product mat.Dense
	gram.Mul(vectors.T(), vectors)
	product.Mul(m.Dense(), vectors)
	for j, value := range got.Values {
		if math.Abs(value-want[j]) > opts.Tolerance*norm {
			t.Fatalf("eigenvalue %d is %.12g, want %.12g", j, value, want[j])
		}
		var residual mat.VecDense
		residual.AddScaledVec(product.ColView(j), -value, vectors.ColView(j))
		if r := residual.Norm(2); r > opts.Tolerance*norm || math.Abs(r-got.Residuals[j]) > 1e-13*norm {
			t.Errorf("residual %d is %g, reported as %g", j, r, got.Residuals[j])
		}
		gram.Set(j, j, gram.At(j, j)-1)

		column := mat.Col(nil, j, vectors)
		peak := max(slices.Max(column), -slices.Min(column))
		if first := slices.IndexFunc(column, func(v float64) bool { return math.Abs(v) >= peak*(1-1e-5) }); column[first] < 0 {
			t.Errorf("the largest entry of vector %d is negative", j)
		}
	}
	if loss := mat.Norm(&gram, 1); loss > 1e-11 {
		t.Errorf("the vectors are %g from orthonormal", loss)
	}
}

// narrowWidth returns a width that a large graph could get.
func narrowWidth(k int) int {
	if k == 1 {
		return k
	}
	return 4
}

// Each awkward spectrum comes twice: small enough to be solved whole, and large
// enough for the Krylov iteration.
func TestEigenvaluesMatchDenseSolveWithMultiplicity(t *testing.T) {
	one := func(int) float64 { return 1 }
	component := enginetest.Scattered(11, 4, 3, enginetest.Unweighted)
	for _, c := range []struct {
		name string
		m    matrix
		ks   []int
	}{
		{"20-cycle", enginetest.Ring(20), []int{5, 20}},
		{"200-cycle", enginetest.Ring(200), []int{5}},
		{"one vertex", enginetest.Diagonal(1, one), []int{1}},
		{"n=5", enginetest.Scattered(5, 3, 1, enginetest.Unweighted), []int{3, 5}},
		{"k=n", enginetest.Scattered(130, 5, 2, enginetest.Unweighted), []int{130}},
		{"small identity", enginetest.Diagonal(12, one), []int{4}},
		{"identity", enginetest.Diagonal(300, one), []int{1, 20}},
		{"few vertices, no edges", make(matrix, 7), []int{3}},
		{"no edges", make(matrix, 300), []int{1, 20}},
		{"small star", enginetest.Star(9), []int{3}},
		{"star", enginetest.Star(300), []int{1, 2, 12}},
		{"few copies", enginetest.Copies(component, 4), []int{6}},
		{"8 copies", enginetest.Beside(enginetest.Copies(component, 8), enginetest.Ring(200)), []int{10}},
		{"9 copies", enginetest.Beside(enginetest.Copies(component, 9), enginetest.Ring(200)), []int{10}},
		{"many copies", enginetest.Copies(component, 30), []int{7, 35}},
		{"copies in a bulk", enginetest.Beside(enginetest.Copies(enginetest.Star(50), 13), enginetest.Scattered(200, 4, 4, enginetest.Unweighted)), []int{15}},
		{"copies among isolated vertices", enginetest.Beside(enginetest.Copies(enginetest.Ring(3), 19), make(matrix, 400)), []int{23}},
		{"Laplacian of 21 components", enginetest.LaplacianOf(enginetest.Beside(enginetest.Copies(enginetest.Ring(9), 20), enginetest.Scattered(120, 12, 5, enginetest.Unweighted))), []int{10, 24}},
		{"hypercube", hypercube(8), []int{12, 40}},
		{"near copies", enginetest.Diagonal(400, func(i int) float64 {
			if i < 20 {
				return 2 + 1e-9*float64(i)
			}
			return float64(i) / 400
		}), []int{22}},
		{"a cluster wider than a restart", nearCopies(40, 15), []int{10}},
		{"a far end hidden behind a near one", enginetest.Diagonal(400, func(i int) float64 {
			if i < 3 {
				return 0.999 - float64(i)/4
			}
			return -float64(i) / 399
		}), []int{1, 2}},
		{"signed weights", enginetest.Scattered(333, 6, 6, (*rand.Rand).NormFloat64), []int{1, 9, 33}},
		{"huge weights", enginetest.Scattered(200, 6, 7, func(r *rand.Rand) float64 { return 1e200 * r.Float64() }), []int{4}},
		{"tiny weights", enginetest.Scattered(200, 6, 8, func(r *rand.Rand) float64 { return 1e-200 * r.Float64() }), []int{4}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			all := enginetest.Eigenvalues(t, c.m.Dense())
			for _, k := range c.ks {
				for _, which := range everyWhich {
					t.Run(fmt.Sprint(which, k), func(t *testing.T) {
						opts := eigenOptions(k, which)
						checkEigen(t, c.m, all, opts)
						opts.Width, opts.Degree = narrowWidth(k), 1
						checkEigen(t, c.m, all, opts)
					})
				}
			}
		})
	}
}

func TestRandomUnionsOfRepeatedComponents(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 1))
			var m matrix
			for len(m) < 200 {
				m = enginetest.Beside(m, enginetest.Copies(enginetest.Scattered(1+r.IntN(12), 1+r.IntN(4), r.Uint64(), enginetest.Unweighted), 1+r.IntN(20)))
			}
			opts := eigenOptions(1+r.IntN(24), everyWhich[seed%4])
			opts.Tolerance = []float64{1e-5, 1e-8, 1e-12}[seed%3]
			opts.Width, opts.Degree = []int{1, 4, 8}[r.IntN(3)], float64(r.IntN(3))
			checkEigen(t, m, enginetest.Eigenvalues(t, m.Dense()), opts)
		})
	}
}

func TestALooseToleranceStillFindsAnOutlier(t *testing.T) {
	outlier, opts := make(matrix, 2), eigenOptions(1, eigen.Largest)
	outlier.Set(0, 1, 2.15)
	opts.Tolerance = 0.05
	got, err := eigen.Solve(enginetest.Load(t, enginetest.Beside(enginetest.Ring(100_000), outlier)).Space, linalg.Adjacency{}, opts)
	if err != nil || got.Stop != linalg.Converged || math.Abs(got.Values[0]-2.15) > 0.05*2.15 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestValuesFarBelowTheNormHaveCorrectDigits(t *testing.T) {
	a := enginetest.Ring(400)
	a.Set(0, 1, 1e6)
	m := enginetest.LaplacianOf(a)
	got, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, eigenOptions(4, eigen.Smallest))
	if err != nil {
		t.Fatal(err)
	}
	want := expected(enginetest.Eigenvalues(t, m.Dense()), 4, eigen.Smallest)
	for i, value := range got.Values {
		if got.Stop != linalg.Converged || math.Abs(value-want[i]) > 1e-3*want[0] {
			t.Fatalf("%s: got %v, want %v", got.Stop, got.Values, want)
		}
	}
}

func TestValuesThatRoundingHidesDoNotConverge(t *testing.T) {
	for _, n := range []int{70, 300} {
		m := enginetest.Diagonal(n, func(i int) float64 { return math.Pow(0.5, float64(i)) })
		all := enginetest.Eigenvalues(t, m.Dense())
		checkEigen(t, m, all, eigenOptions(6, eigen.Largest))
		got, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, eigenOptions(6, eigen.Smallest))
		if err != nil || got.Stop != linalg.Rounding {
			t.Fatalf("got %+v, %v", got, err)
		}
		if state, loosen := eigen.Shortfall(got, eigen.DefaultTolerance); loosen || !strings.Contains(state, "too small") {
			t.Errorf("the reason is %q", state)
		}
	}
}

func TestTheLowEndOfASingularKernelFailsWithoutGrinding(t *testing.T) {
	m := enginetest.Diagonal(800, func(i int) float64 { return math.Pow(0.95, float64(i)) })
	got, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, eigenOptions(1, eigen.Smallest))
	if err != nil || got.Stop != linalg.Rounding {
		t.Errorf("got %+v, %v", got, err)
	}
}

// A Laplacian that comes as a plain matrix has no components to give its zeros.
func TestZerosAreHeldToTheNextValue(t *testing.T) {
	parts := []matrix{enginetest.Star(3000)}
	for i := range 9 {
		parts = append(parts, enginetest.Ring(30+7*i))
	}
	m, next := enginetest.LaplacianOf(enginetest.Beside(parts...)), 2-2*math.Cos(2*math.Pi/86)
	for _, tolerance := range []float64{1e-2, 1e-8} {
		for _, k := range []int{1, 3, 10} {
			opts := eigenOptions(k, eigen.Smallest)
			opts.Tolerance, opts.Width = tolerance, narrowWidth(k)
			got, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, opts)
			if err != nil || got.Stop != linalg.Converged || floats.Norm(got.Values, 1) > 1e-8 || got.Allowed > max(tolerance, 1e-3)*next {
				t.Errorf("k=%d, tolerance %g: got %+v, %v", k, tolerance, got, err)
			}
		}
	}
}

func TestToleranceBelowRounding(t *testing.T) {
	m, opts := enginetest.Scattered(2000, 300, 1, enginetest.Unweighted), eigenOptions(3, eigen.Largest)
	opts.Tolerance = 1e-20
	if _, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, opts); err == nil || !strings.Contains(err.Error(), "rounding") {
		t.Errorf("got %v, want a refusal that names rounding", err)
	}

	opts.Tolerance = eigen.MinTolerance
	got, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Centered{P: 0.14}, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got.Stop != linalg.Rounding || slices.Max(got.Residuals) > 1e-12*got.Norm {
		t.Errorf("stopped with %q at residuals %v, want rounding and small residuals", got.Stop, got.Residuals)
	}
}

func TestIterationLimitReproducesTimeLimit(t *testing.T) {
	m, opts := enginetest.Ring(3000), eigenOptions(20, eigen.Largest)
	for _, steps := range []int{1, 17} {
		asked := 0
		timed := opts
		timed.Expired = func() bool { asked++; return asked >= steps }
		first := enginetest.Load(t, m)
		cut, err := eigen.Solve(first.Space, linalg.Adjacency{}, timed)
		if err != nil {
			t.Fatal(err)
		}
		counted, second := opts, enginetest.Load(t, m)
		counted.MaxIterations = cut.Iterations
		again, err := eigen.Solve(second.Space, linalg.Adjacency{}, counted)
		if err != nil {
			t.Fatal(err)
		}
		if cut.Stop != linalg.TimeLimit || again.Stop != linalg.IterationLimit || len(cut.Values) != 20 {
			t.Fatalf("stopped with %q and %q, and %d values", cut.Stop, again.Stop, len(cut.Values))
		}
		if !slices.Equal(cut.Residuals, again.Residuals) || !mat.Equal(first.Read(t, cut.Vectors), second.Read(t, again.Vectors)) {
			t.Errorf("%d iterations do not reproduce the timed run", cut.Iterations)
		}
	}
}

func TestATimeLimitEndsALargeSolveAtItsLastRestart(t *testing.T) {
	m, opts := enginetest.Scattered(1500, 6, 1, enginetest.Unweighted), eigenOptions(240, eigen.Largest)
	solve := func(opts eigen.Options) (*eigen.Pairs, *mat.Dense, error) {
		rig := enginetest.Load(t, m)
		got, err := eigen.Solve(rig.Space, linalg.Adjacency{}, opts)
		if err != nil {
			return nil, nil, err
		}
		return got, rig.Read(t, got.Vectors), nil
	}
	// The basis is first full after 69 steps. Time is up during the dense solve that follows a full one.
	cutAt := func(step, later int) eigen.Options {
		timed, reached := opts, false
		timed.Progress = func(p eigen.Progress) { reached = reached || p.Iteration >= step && p.Fill == 1 }
		timed.Expired = func() bool {
			if reached {
				later--
			}
			return later < 0
		}
		return timed
	}
	if _, _, err := solve(cutAt(69, 100)); !errors.Is(err, eigen.ErrNoTime) {
		t.Errorf("in the first dense solve: got %v", err)
	}
	counted := opts
	counted.MaxIterations = 69
	want, wantVectors, err := solve(counted)
	if err != nil {
		t.Fatal(err)
	}
	got, vectors, err := solve(cutAt(70, 100))
	if err != nil || got.Stop != linalg.TimeLimit || got.Iterations != 69 || !slices.Equal(got.Residuals, want.Residuals) || !mat.Equal(vectors, wantVectors) {
		t.Errorf("got %+v, %v", got, err)
	}

	for _, k := range []int{600, 1400} { // which a basis does not yet hold, and the whole space
		opts.K, opts.Expired = k, func() bool { return true }
		if _, _, err := solve(opts); !errors.Is(err, eigen.ErrNoTime) {
			t.Errorf("k=%d: got %v", k, err)
		}
	}
}

func TestOverflowIsAnError(t *testing.T) {
	m := enginetest.Scattered(200, 50, 1, func(*rand.Rand) float64 { return 1e308 })
	_, err := eigen.Solve(enginetest.Load(t, m).Space, linalg.Adjacency{}, eigenOptions(2, eigen.Largest))
	if !errors.Is(err, linalg.ErrNotFinite) {
		t.Errorf("got %v", err)
	}
}

func TestCancellationEndsTheSolve(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts, last := eigenOptions(5, eigen.Largest), 0
	opts.Progress = func(p eigen.Progress) {
		if last = p.Iteration; last == 3 {
			cancel()
		}
	}
	_, err := eigen.Solve(linalg.NewSpace(ctx, enginetest.Load(t, enginetest.Ring(3000)).Engine, 1), linalg.Adjacency{}, opts)
	if !errors.Is(err, context.Canceled) || last != 3 {
		t.Errorf("got %v after %d iterations", err, last)
	}
}

func TestEigenKeepsToItsColumnsAndFreesThem(t *testing.T) {
	for i, m := range []matrix{enginetest.Ring(50), enginetest.Copies(enginetest.Star(9), 60), enginetest.Scattered(900, 8, 1, enginetest.Unweighted), enginetest.Ring(1500), enginetest.Ring(1500)} {
		opts := eigenOptions(21, eigen.Largest)
		opts.Degree, opts.Width = 2, linalg.BlockWidth>>(i%2)
		backend := &enginetest.Census{Backend: enginetest.Load(t, m).Engine}
		s := linalg.NewSpace(t.Context(), backend, 1)
		if _, err := eigen.Solve(s, linalg.DoubleCentered{}, opts); err != nil {
			t.Fatal(err)
		}
		if err := s.Flush(); err != nil {
			t.Fatal(err)
		}
		if most := opts.Columns(len(m)); backend.Live != 21 || backend.Peak > most {
			t.Errorf("n=%d: %d columns remain, after a peak of %d where %d were promised", len(m), backend.Live, backend.Peak, most)
		}
	}
}
