package geospec_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec"
)

// randomGraph returns a weighted graph of mean degree about 10, with a cycle through
// all its vertices so that it is connected.
func randomGraph(n int) *mat.SymDense {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	a := mat.NewSymDense(n, nil)
	for i := range n {
		a.SetSym(i, (i+1)%n, 1)
		for range 4 {
			a.SetSym(i, random.IntN(n), 2*random.Float64())
		}
	}
	return a
}

func rowSums(a *mat.SymDense) []float64 {
	sums := make([]float64, a.SymmetricDim())
	for i := range sums {
		sums[i] = floats.Sum(mat.Row(nil, i, a))
	}
	return sums
}

func symmetric(n int, entry func(i, j int) float64) *mat.SymDense {
	b := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			b.SetSym(i, j, entry(i, j))
		}
	}
	return b
}

// denseOperator forms an operator from its definition.
func denseOperator(a *mat.SymDense, name geospec.Operator) *mat.SymDense {
	d, n := rowSums(a), float64(a.SymmetricDim())
	p := (floats.Sum(d) - a.Trace()) / (n * (n - 1))
	total := floats.Sum(d)
	return symmetric(len(d), func(i, j int) float64 {
		identity := 0.0
		if i == j {
			identity = 1
		}
		switch name {
		case geospec.Centered:
			return a.At(i, j) - p*(1-identity)
		case geospec.DoubleCentered:
			return a.At(i, j) - (d[i]+d[j])/n + total/(n*n) + p*(identity-1/n)
		case geospec.Normalized:
			return a.At(i, j) / math.Sqrt(d[i]*d[j])
		case geospec.Laplacian:
			return identity*d[i] - a.At(i, j)
		case geospec.NormalizedLaplacian:
			return identity - a.At(i, j)/math.Sqrt(d[i]*d[j])
		}
		return a.At(i, j)
	})
}

// denseEigen returns all eigenvalues, ascending, and their vectors.
func denseEigen(t *testing.T, b mat.Symmetric) ([]float64, *mat.Dense) {
	t.Helper()
	var eigen mat.EigenSym
	if !eigen.Factorize(b, true) {
		t.Fatal("the dense solve failed")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil), &vectors
}

// pick returns the wanted ones of the ascending values, descending.
func pick(values []float64, which geospec.Which, k int) []float64 {
	values = slices.Clone(values)
	if which == geospec.Magnitude {
		slices.SortFunc(values, func(x, y float64) int { return cmp.Compare(math.Abs(x), math.Abs(y)) })
	}
	picked := values[len(values)-k:]
	switch which {
	case geospec.Smallest:
		picked = values[:k]
	case geospec.Both:
		picked = slices.Concat(values[:k], picked)
	}
	slices.Sort(picked)
	slices.Reverse(picked)
	return picked
}

// wantEvidence checks the vectors and the reported residuals against b.
func wantEvidence(t *testing.T, pairs *geospec.Eigenpairs, b mat.Matrix) {
	t.Helper()
	var gram mat.Dense
	gram.Mul(pairs.Vectors.T(), pairs.Vectors)
	k := len(pairs.Values)
	if !mat.EqualApprox(&gram, mat.NewDiagDense(k, slices.Repeat([]float64{1}, k)), 1e-12) {
		t.Error("the vectors are not orthonormal")
	}
	for j, value := range pairs.Values {
		var r mat.VecDense
		r.MulVec(b, pairs.Vectors.ColView(j))
		r.AddScaledVec(&r, -value, pairs.Vectors.ColView(j))
		if got := r.Norm(2); math.Abs(got-pairs.Residuals[j]) > 1e-12*pairs.Norm {
			t.Errorf("pair %d has the residual %g, but %g was reported", j, got, pairs.Residuals[j])
		}
	}
}

func wantValues(t *testing.T, pairs *geospec.Eigenpairs, want []float64) {
	t.Helper()
	if len(pairs.Values) != len(want) || !(floats.Distance(pairs.Values, want, math.Inf(1)) <= 1e-8*pairs.Norm) {
		t.Errorf("got the values %v, want %v", pairs.Values, want)
	}
	if pairs.Stop != geospec.Converged || slices.Max(pairs.Residuals) > 1e-8*pairs.Norm {
		t.Errorf("stopped by %q with the residuals %v", pairs.Stop, pairs.Residuals)
	}
}

func TestEigenMatchesDenseSolve(t *testing.T) {
	const k = 9 // more than one block
	dense := randomGraph(300)
	a := must(geospec.FromMatrix(dense))
	for _, name := range []geospec.Operator{
		"", geospec.Centered, geospec.DoubleCentered, geospec.Normalized, geospec.Laplacian, geospec.NormalizedLaplacian,
	} {
		b := denseOperator(dense, name)
		values, _ := denseEigen(t, b)
		ends := []geospec.Which{geospec.Both}
		if name == "" {
			ends = append(ends, "", geospec.Smallest, geospec.Magnitude)
		}
		for _, which := range ends {
			t.Run(fmt.Sprintf("%s,%s", name, which), func(t *testing.T) {
				pairs := must(geospec.Eigen(t.Context(), a, geospec.EigenOptions{K: k, Which: which, Operator: name}))
				wantValues(t, pairs, pick(values, which, k))
				wantEvidence(t, pairs, b)
			})
		}
	}
	wantMatrix(t, a, dense)
}

// The d-cube has the eigenvalue d − 2j with multiplicity d choose j.
func TestHypercubeMultiplicities(t *testing.T) {
	const d = 10
	var rows, cols []int
	for i := range 1 << d {
		for bit := range d {
			rows, cols = append(rows, i), append(cols, i^1<<bit)
		}
	}
	a := must(geospec.FromTriplets(1<<d, rows, cols, nil))
	pairs := must(geospec.Eigen(t.Context(), a, geospec.EigenOptions{K: d + 2}))
	wantValues(t, pairs, slices.Concat([]float64{d}, slices.Repeat([]float64{d - 2}, d), []float64{d - 4}))
}

func TestDefaultK(t *testing.T) {
	for n, want := range map[int]int{1: 1, 4: 4, 500: 10} {
		zero := must(geospec.FromTriplets(n, nil, nil, nil))
		wantValues(t, must(geospec.Eigen(t.Context(), zero, geospec.EigenOptions{})), make([]float64, want))
	}
}

func TestConcurrentSolvesGiveTheSameBits(t *testing.T) {
	a := must(geospec.FromMatrix(randomGraph(600)))
	results := make([]*geospec.Eigenpairs, 3)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			results[i] = must(geospec.Eigen(t.Context(), a, geospec.EigenOptions{K: 2, Solver: geospec.Solver{Threads: i + 1}}))
		})
	}
	group.Wait()
	for i, pairs := range results {
		if !slices.Equal(pairs.Values, results[0].Values) || !mat.Equal(pairs.Vectors, results[0].Vectors) {
			t.Errorf("%d threads differ from one", i+1)
		}
	}
}

func TestShortSolveReturnsWhatItHas(t *testing.T) {
	dense := randomGraph(300)
	a := must(geospec.FromMatrix(dense))
	for stop, test := range map[geospec.Stop]struct {
		solver geospec.Solver
		advice string
	}{
		geospec.IterationLimit: {geospec.Solver{MaxIterations: 3}, "raise MaxIterations"},
		geospec.TimeLimit:      {geospec.Solver{TimeLimit: time.Nanosecond}, "raise TimeLimit"},
		geospec.Rounding:       {geospec.Solver{Tolerance: 1e-15}, "raise Tolerance"},
	} {
		pairs, err := geospec.Eigen(t.Context(), a, geospec.EigenOptions{K: 20, Solver: test.solver})
		if !errors.Is(err, geospec.ErrNotConverged) || pairs == nil || pairs.Stop != stop {
			t.Fatalf("%s: got the error %v", stop, err)
		}
		wantError(t, err, test.advice)
		wantEvidence(t, pairs, dense)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	steps := 0
	solver := geospec.Solver{Progress: func(geospec.Progress) {
		steps++
		cancel()
	}}
	pairs, err := geospec.Eigen(ctx, must(geospec.FromMatrix(randomGraph(300))), geospec.EigenOptions{Solver: solver})
	if pairs != nil || !errors.Is(err, context.Canceled) || steps != 1 {
		t.Errorf("got the error %v after %d steps", err, steps)
	}
}

func TestBadEigenOptions(t *testing.T) {
	a := must(geospec.FromTriplets(3, []int{0}, []int{1}, []float64{-1}))
	for text, opts := range map[string]geospec.EigenOptions{
		"number of rows, 3, not 4":  {K: 4},
		"number of rows, 3, not -1": {K: -1},
		`not "LA"`:                  {Which: "LA"},
		`not "modularity"`:          {Operator: "modularity"},
		"not negative":              {Operator: geospec.Normalized},
		"tolerance":                 {Solver: geospec.Solver{Tolerance: math.NaN()}},
		"iteration limit":           {Solver: geospec.Solver{MaxIterations: -1}},
		"time limit":                {Solver: geospec.Solver{TimeLimit: -1}},
		"threads":                   {Solver: geospec.Solver{Threads: -1}},
	} {
		wantError(t, failure(geospec.Eigen(t.Context(), a, opts)), text)
	}
	for _, empty := range []*geospec.Matrix{nil, {}} {
		wantError(t, failure(geospec.Eigen(t.Context(), empty, geospec.EigenOptions{})), "is empty")
	}
}

func TestBuildHasNoClusterCode(t *testing.T) {
	out := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()))
	if !strings.Contains(out, "pkg/linalg") {
		t.Fatalf("go list printed %q", out)
	}
	for path := range strings.FieldsSeq(out) {
		for _, banned := range []string{"grpc", "protobuf", "etcd", "gocloud", "geospec/proto"} {
			if strings.Contains(path, banned) {
				t.Errorf("the library imports %s", path)
			}
		}
	}
}
