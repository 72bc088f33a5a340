package analysis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	"github.com/geospec/geospec/pkg/models"
)

var defaultControl = eigen.Control{Tolerance: eigen.DefaultTolerance, MaxIterations: eigen.DefaultMaxIterations}

// lumpyGraph has self-loops, and isolated vertices at the end.
func lumpyGraph(weighted bool) enginetest.Matrix {
	m, r := make(enginetest.Matrix, 260), rand.New(rand.NewPCG(1, 2))
	for i := range 900 {
		weight := 1.0
		if weighted {
			weight = r.ExpFloat64()
		}
		if m.Set(r.IntN(250), r.IntN(1+r.IntN(250)), weight); i%100 == 0 {
			m.Set(i/100, i/100, weight)
		}
	}
	return m
}

// denseOperator builds an operator from its definition. r regularizes the degrees.
func denseOperator(a *mat.Dense, name analysis.Operator, r float64) *mat.Dense {
	n, _ := a.Dims()
	degrees, p := make([]float64, n), (mat.Sum(a)-mat.Trace(a))/float64(n*(n-1))
	for i := range n {
		degrees[i] = mat.Sum(a.RowView(i)) + r
	}
	var b, projector mat.Dense
	b.Apply(func(i, j int, v float64) float64 {
		same := 0.0
		if i == j {
			same = 1
		}
		if name == analysis.Centered || name == analysis.DoubleCentered {
			v -= p * (1 - same)
		}
		if name == analysis.Laplacian || name == analysis.NormalizedLaplacian {
			v = same*degrees[i] - v
		}
		if v != 0 && (name == analysis.Normalized || name == analysis.NormalizedLaplacian) {
			v /= math.Sqrt(degrees[i] * degrees[j])
		}
		return v
	}, a)
	if name == analysis.DoubleCentered {
		projector.Apply(func(i, j int, _ float64) float64 { return max(0, 1-math.Abs(float64(i-j))) - 1/float64(n) }, a)
		b.Product(&projector, mat.DenseCopyOf(&b), &projector)
	}
	return &b
}

func TestEveryOperatorMatchesItsDefinition(t *testing.T) {
	for _, weighted := range []bool{false, true} {
		for _, name := range analysis.Operators {
			if name == analysis.Residual {
				continue
			}
			t.Run(fmt.Sprint(name, weighted), func(t *testing.T) {
				t.Parallel()
				m := lumpyGraph(weighted)
				all, rig := enginetest.Eigenvalues(t, denseOperator(m.Dense(), name, 0)), enginetest.Load(t, m)
				got, err := analysis.Spectrum(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, name,
					eigen.Options{Control: defaultControl, K: 14, Which: eigen.Both})
				if err != nil {
					t.Fatal(err)
				}
				want := append(all[:14:14], all[len(all)-14:]...)
				if got.Stop != linalg.Converged || floats.Distance(got.Values, want, math.Inf(1)) > 1e-8*got.Norm {
					t.Errorf("%s: got %v, want %v", got.Stop, got.Values, want)
				}
			})
		}
	}
}

func TestAnOperatorThatCancelsToZeroConverges(t *testing.T) {
	complete := make(enginetest.Matrix, 300)
	for i := range complete {
		for j := range i {
			complete.Set(i, j, 1)
		}
	}
	rig := enginetest.Load(t, complete)
	got, err := analysis.Spectrum(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, analysis.Centered,
		eigen.Options{Control: defaultControl, K: 3, Which: eigen.Magnitude})
	if err != nil {
		t.Fatal(err)
	}
	if got.Stop != linalg.Converged || floats.Norm(got.Values, math.Inf(1)) > 1e-11 {
		t.Errorf("%s: %v", got.Stop, got.Values)
	}
}

func TestNormalizingRefusesNegativeWeights(t *testing.T) {
	m := lumpyGraph(true)
	m.Set(3, 4, -1)
	rig := enginetest.Load(t, m)
	g := analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}
	_, spectrumErr := analysis.Spectrum(rig.Space, g, analysis.Normalized, eigen.Options{Control: defaultControl, K: 1, Which: eigen.Largest})
	_, embedErr := analysis.Embed(rig.Space, g, analysis.EmbedOptions{Control: defaultControl, Estimator: analysis.NormalizedEstimator, Dim: 2})
	if !fault.IsInput(spectrumErr) || !fault.IsInput(embedErr) {
		t.Errorf("got %v and %v", spectrumErr, embedErr)
	}
}

func TestEmbeddingsOfAGraphMatchDenseEigenvectors(t *testing.T) {
	const dim = 11
	m := lumpyGraph(true)
	a, n := m.Dense(), len(m)
	for _, estimator := range []analysis.Estimator{analysis.NormalizedEstimator, analysis.AdjacencyEstimator} {
		rig := enginetest.Load(t, m)
		b, r := a, mat.Sum(a)/float64(n)
		opts := analysis.EmbedOptions{Control: defaultControl, Estimator: estimator, Dim: dim}
		if estimator == analysis.NormalizedEstimator {
			b, opts.Regularize = denseOperator(a, analysis.Normalized, r), &r
		}
		got, err := analysis.Embed(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, opts)
		if err != nil {
			t.Fatal(err)
		}
		var eigen mat.EigenSym
		var vectors mat.Dense
		eigen.Factorize(mat.NewSymDense(n, b.RawMatrix().Data), true)
		eigen.VectorsTo(&vectors)
		values, points, low, high := eigen.Values(nil), rig.Read(t, got.Points), 0, n-1
		for j := range dim {
			at := n - 2 - j
			if estimator == analysis.AdjacencyEstimator {
				if at = high; values[high] >= -values[low] {
					high--
				} else {
					at, low = low, low+1
				}
			}
			want, column := mat.Col(nil, at, &vectors), mat.Col(nil, j, points)
			for i := range want {
				if estimator == analysis.AdjacencyEstimator {
					want[i] *= math.Sqrt(math.Abs(values[at]))
				} else {
					want[i] /= math.Sqrt(mat.Sum(a.RowView(i)) + r)
				}
			}
			if floats.Scale(math.Copysign(1, floats.Dot(want, column)), want); !floats.EqualApprox(want, column, 1e-5) {
				t.Errorf("%s: column %d is %g away", estimator, j, floats.Distance(want, column, 2))
			}
		}
	}
}

func TestElbow(t *testing.T) {
	for want, values := range map[int][]float64{1: {5}, 2: {1e300, 9e299, 1e299, 0}, 3: {10, 9, 8.5, 2, 1.5, 1, 1}} {
		if got := analysis.Elbow(values); got != want {
			t.Errorf("Elbow(%v) = %d, want %d", values, got, want)
		}
	}
}

func loadModel(t *testing.T, model models.Model) (enginetest.Rig, analysis.Graph) {
	t.Helper()
	thresholds, err := model.Thresholds()
	if err != nil {
		t.Fatal(err)
	}
	var rig enginetest.Rig
	if rig.Engine, err = engine.NewLone(model.N, 0); err != nil {
		t.Fatal(err)
	}
	if rig.Loaded, err = rig.Engine.Join(t.Context(), engine.JoinSpec{Vectors: engine.ModelVectors{Model: model}, Threshold: thresholds.Dot}); err != nil {
		t.Fatal(err)
	}
	rig.Space = linalg.NewSpace(t.Context(), rig.Engine, model.Seed)
	return rig, analysis.Graph{Stats: rig.Loaded.Stats, Model: &model}
}

func embedModel(t *testing.T, model models.Model, dim int) (enginetest.Rig, *analysis.Embedding) {
	t.Helper()
	rig, g := loadModel(t, model)
	e, err := analysis.Embed(rig.Space, g, analysis.EmbedOptions{Control: defaultControl, Estimator: analysis.PaperEstimator, Dim: dim})
	if err != nil {
		t.Fatal(err)
	}
	return rig, e
}

// The reference values were computed with NumPy and SciPy, from another seed.
func TestPaperEstimatorHasTheReferenceErrors(t *testing.T) {
	for _, c := range []struct {
		kind         models.Kind
		d            int
		vector, gram float64
	}{
		{models.Sphere, 16, 0.155, 0.22},
		{models.Sphere, 32, 0.182, 0.257},
		{models.Sphere, 64, 0.235, 0.332},
		{models.Gaussian, 64, 0.408, 0.565},
	} {
		model := modelOf(c.kind, 20_000, c.d, 200)
		rig, e := embedModel(t, model, c.d)
		theory, err := model.Theory()
		slack := 0.01
		if c.kind == models.Gaussian { // its rows' lengths make the edges vary more from seed to seed
			slack = 0.02
		}
		if mean := floats.Sum(e.Values) / float64(c.d); err != nil || math.Abs(theory.TopMean/mean-1) > slack {
			t.Errorf("%s, d=%d: the top eigenvalues have mean %g, and %g was predicted: %v", c.kind, c.d, mean, theory.TopMean, err)
		}
		got, err := analysis.MeasureRecovery(rig.Space, e.Points, c.d)
		if err != nil || math.Abs(got.Vector/c.vector-1) > 0.05 || math.Abs(got.Gram/c.gram-1) > 0.05 {
			t.Errorf("%s, d=%d: got %+v, %v, want %g and %g within 5%%", c.kind, c.d, got, err, c.vector, c.gram)
		}
	}
}

func TestRecoveryErrorsMatchDenseFormulas(t *testing.T) {
	const n, d = 500, 10
	model := models.Model{Kind: models.Gaussian, N: n, D: d, P: 0.2, Seed: 3}
	rows := make([]float32, n*d)
	model.Fill(rows, 0)
	for _, dim := range []int{4, d, 13} {
		rig, e := embedModel(t, model, dim)
		got, err := analysis.MeasureRecovery(rig.Space, e.Points, d)
		if err != nil {
			t.Fatal(err)
		}
		estimate, truth := mat.NewDense(n, max(d, dim), nil), mat.NewDense(n, max(d, dim), nil)
		estimate.Copy(rig.Read(t, e.Points))
		for at, v := range rows {
			truth.Set(at/d, at%d, float64(v))
		}
		var cross, p, q, difference, grams, other mat.Dense
		var svd mat.SVD
		cross.Mul(estimate.T(), truth)
		svd.Factorize(&cross, mat.SVDFull)
		svd.UTo(&p)
		svd.VTo(&q)
		difference.Product(estimate, &p, q.T())
		difference.Sub(&difference, truth)
		grams.Mul(estimate, estimate.T())
		other.Mul(truth, truth.T())
		grams.Sub(&grams, &other)
		want := analysis.Recovery{Vector: mat.Norm(&difference, 2) / math.Sqrt(n), Gram: mat.Norm(&grams, 2) * math.Sqrt(d) / n}
		for i := range n {
			want.Row = max(want.Row, mat.Norm(difference.RowView(i), 2))
		}
		if !floats.EqualApprox([]float64{got.Vector, got.Gram, got.Row}, []float64{want.Vector, want.Gram, want.Row}, 1e-10) {
			t.Errorf("dim %d: got %+v, want %+v", dim, got, want)
		}
	}
}
