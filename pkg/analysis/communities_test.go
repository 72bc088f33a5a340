package analysis_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/models"
)

const (
	byPaper    = analysis.PaperCommunities
	byRefined  = analysis.RefinedCommunities
	bySpectral = analysis.SpectralCommunities
)

// partition splits a graph, and checks the counts against the labels.
func partition(t *testing.T, rig enginetest.Rig, model *models.Model, opts analysis.CommunityOptions) (*analysis.Partition, []float64) {
	t.Helper()
	p, err := analysis.Communities(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Model: model}, opts)
	if err != nil {
		t.Fatal(err)
	}
	labels, counts := getColumn(t, rig, p.Labels), map[float64]int{}
	for _, label := range labels {
		counts[label]++
	}
	if p.Sizes != [2]int{counts[1], counts[-1]} || p.Undetermined != counts[0] || p.Undetermined < p.Isolated ||
		p.Certified != (p.Margin > 0) || p.Certified && (p.Stop != linalg.Converged || p.Relaxation.Rank != 1) {
		t.Fatalf("%+v, with labels %v", p, counts)
	}
	return p, labels
}

func withEstimator(estimator analysis.CommunityEstimator) analysis.CommunityOptions {
	return analysis.CommunityOptions{SDPControl: sdpControl, Estimator: estimator}
}

func splitMixture(t *testing.T, model models.Model, opts analysis.CommunityOptions) *analysis.Partition {
	t.Helper()
	rig, _ := loadModel(t, model)
	truth := make([]float64, model.N)
	for i := range truth {
		truth[i] = float64(model.Label(i))
	}
	opts.Truth = putColumn(t, rig, truth)
	p, _ := partition(t, rig, &model, opts)
	if a := p.Agreement; a.Isolated[0]+a.Isolated[1] != p.Isolated || a.Compared != model.N-p.Isolated {
		t.Errorf("%+v, with %d isolated", a, p.Isolated)
	}
	return p
}

func TestMixturesAreRecoveredExactlyWhereTheTruthIsOptimal(t *testing.T) {
	for _, c := range []struct {
		n, d      int
		mu        float64
		estimator analysis.CommunityEstimator
		optimal   bool
	}{
		{4000, 256, 0.1, byPaper, false}, {4000, 256, 0.3, byPaper, true},
		{4000, 256, 0.6, byPaper, false}, {4000, 256, 0.6, byRefined, true},
		{4000, 256, 1, byPaper, false}, {4000, 256, 1, byRefined, true},
		{20_000, 256, 0.3, byPaper, false}, {20_000, 256, 0.3, byRefined, true},
		{20_000, 256, 0.35, byPaper, false}, {20_000, 256, 0.35, byRefined, true},
		{20_000, 256, 0.5, byPaper, false}, {20_000, 256, 0.5, byRefined, true},
		{20_000, 1024, 0.18, byPaper, true},
	} {
		t.Run(fmt.Sprintf("n=%d,d=%d,mu=%g,%s", c.n, c.d, c.mu, c.estimator), func(t *testing.T) {
			if c.n > 4000 {
				skipUnlessLong(t)
			}
			model := models.Model{Kind: models.Mixture, N: c.n, D: c.d, P: 200 / float64(c.n-1), Mu: c.mu, Seed: 1}
			p := splitMixture(t, model, withEstimator(c.estimator))
			if recovered := p.Certified && p.Agreement.Errors == 0; recovered != c.optimal || p.Stop != linalg.Converged {
				t.Errorf("%+v, %+v, %+v", p, p.Relaxation, p.Agreement)
			}
		})
	}
}

func TestAMixtureWithoutSignalIsNotCertified(t *testing.T) {
	model := models.Model{Kind: models.Mixture, N: 600, D: 64, P: 0.05, Seed: 1}
	for _, estimator := range analysis.CommunityEstimators {
		if p := splitMixture(t, model, withEstimator(estimator)); p.Certified || p.Stop != linalg.Converged || p.Agreement.Errors < 240 {
			t.Errorf("%s: %+v, %+v", estimator, p, p.Agreement)
		}
	}
}

// denseCost returns an estimator's C, for a graph without isolated vertices.
func denseCost(m enginetest.Matrix, estimator analysis.CommunityEstimator) *mat.Dense {
	a, n := m.Dense(), float64(len(m))
	degrees := make([]float64, len(m))
	for i := range degrees {
		degrees[i] = floats.Sum(a.RawRowView(i))
	}
	volume := floats.Sum(degrees)
	p := (volume - mat.Trace(a)) / (n * (n - 1))
	a.Apply(func(i, j int, v float64) float64 {
		if estimator == byRefined {
			return v - degrees[i]*degrees[j]/volume
		}
		return v + p*oneIf(i == j) - (degrees[i]+degrees[j]+p)/n + volume/(n*n)
	}, a)
	return a
}

// slackSecond returns xᵀCx and the second smallest eigenvalue of Diag(x∘Cx) − C.
func slackSecond(t *testing.T, c *mat.Dense, x []float64) (value, second float64) {
	t.Helper()
	var slack mat.Dense
	slack.Scale(-1, c)
	for i, sign := range x {
		y := sign * floats.Dot(c.RawRowView(i), x)
		slack.Set(i, i, slack.At(i, i)+y)
		value += y
	}
	return value, enginetest.Eigenvalues(t, &slack)[len(x)-2]
}

// The graphs straddle the threshold of exact recovery, so both answers come up.
func TestCertifiedAgreesWithADenseEigendecomposition(t *testing.T) {
	answers := map[bool]int{}
	for seed := range uint64(30) {
		m := twoBlocks(120, 0.4, 0.08+0.005*float64(seed), seed)
		m.Set(int(seed), int(seed), 1)
		for _, estimator := range []analysis.CommunityEstimator{byPaper, byRefined} {
			p, labels := partition(t, enginetest.Load(t, m), nil, withEstimator(estimator))
			value, second := slackSecond(t, denseCost(m, estimator), labels)
			if p.Certified != (second > 1e-9) || p.Relaxation.Bound < value || p.Certified && math.Abs(p.Relaxation.Value-value) > 1e-9*value {
				t.Errorf("seed %d, %s: %+v, %+v, where the labels have value %v and λ₂ = %v", seed, estimator, p, p.Relaxation, value, second)
			}
			answers[p.Certified]++
		}
	}
	if min(answers[true], answers[false]) < 10 {
		t.Errorf("the answers were %v", answers)
	}
}

// Small graphs are full of ties, where λ₂ is exactly 0 and the answer must be no.
func TestCertifiedAgreesWithADenseEigendecompositionOnTinyGraphs(t *testing.T) {
	for seed := range uint64(300) {
		m := twoBlocks(3+int(seed%7), 0.7, 0.3, seed)
		if slices.ContainsFunc(m, func(row map[int]float64) bool { return len(row) == 0 }) {
			continue
		}
		for _, estimator := range []analysis.CommunityEstimator{byPaper, byRefined} {
			p, labels := partition(t, enginetest.Load(t, m), nil, withEstimator(estimator))
			if _, second := slackSecond(t, denseCost(m, estimator), labels); p.Certified != (second > 1e-9) || p.Stop != linalg.Converged {
				t.Errorf("seed %d, %s: %+v, where λ₂ = %v", seed, estimator, p, second)
			}
		}
	}
}

func TestFlippingAnyCertifiedLabelFailsTheCertificate(t *testing.T) {
	m := twoBlocks(100, 0.5, 0.1, 1)
	rig := enginetest.Load(t, m)
	p, labels := partition(t, rig, nil, withEstimator(byRefined))
	degrees := linalg.Degrees(rig.Space)
	weights := getColumn(t, rig, degrees)
	cost := linalg.Lifted{Inner: linalg.Adjacency{}, Z: degrees, Height: -1 / floats.Sum(weights)}
	floats.Scale(2, weights)
	program := linalg.Program{Cost: cost, Factor: 1, Weights: *putColumn(t, rig, weights), Noise: linalg.ProductNoise(len(m), len(m))}
	if _, second := slackSecond(t, denseCost(m, byRefined), labels); !p.Certified || p.Margin*slices.Min(weights) > second {
		t.Fatalf("%+v, where λ₂ = %v", p, second)
	}
	for flipped := -1; flipped < len(m); flipped++ {
		x, want := slices.Clone(labels), linalg.Proven
		if flipped >= 0 {
			x[flipped], want = -x[flipped], linalg.Refuted
		}
		if c, err := linalg.CertifyLabels(rig.Space, program, *putColumn(t, rig, x), 1000); err != nil || c.Verdict != want {
			t.Errorf("flipping %d: %+v, %v", flipped, c, err)
		}
	}
}

func TestDegenerateGraphsGetHonestCommunities(t *testing.T) {
	cliques := func(count, spare int) enginetest.Matrix {
		return graphOf(10*count+spare, func(i, j int) float64 { return oneIf(i/10 == j/10 && j < 10*count) })
	}
	looped := cliques(2, 3)
	looped.Set(21, 21, 7)
	for name, c := range map[string]struct {
		m         enginetest.Matrix
		certified map[analysis.CommunityEstimator]bool
		sizes     [2]int // where certified
	}{
		"one vertex":   {m: make(enginetest.Matrix, 1)},
		"no edges":     {m: make(enginetest.Matrix, 20)},
		"one edge":     {graphOf(2, func(int, int) float64 { return 1 }), map[analysis.CommunityEstimator]bool{byRefined: true}, [2]int{2, 0}},
		"two cliques":  {cliques(2, 0), map[analysis.CommunityEstimator]bool{byRefined: true, byPaper: true}, [2]int{10, 10}},
		"and isolated": {looped, map[analysis.CommunityEstimator]bool{byRefined: true}, [2]int{10, 10}},
		"three tie":    {m: cliques(3, 0)},
		"four tie":     {m: cliques(4, 0)},
	} {
		for _, estimator := range analysis.CommunityEstimators {
			p, _ := partition(t, enginetest.Load(t, c.m), nil, withEstimator(estimator))
			if p.Stop != linalg.Converged || p.Certified != c.certified[estimator] || p.Certified && p.Sizes != c.sizes {
				t.Errorf("%s, %s: %+v, %+v", name, estimator, p, p.Relaxation)
			}
		}
	}
}

func TestAgreementCountsKnownAndDeterminedVerticesOnly(t *testing.T) {
	rig := enginetest.Load(t, graphOf(12, func(i, j int) float64 { return oneIf(i/4 == j/4 && j < 8) }))
	for _, estimator := range []analysis.CommunityEstimator{byRefined, bySpectral} {
		opts := withEstimator(estimator)
		opts.Truth = putColumn(t, rig, []float64{-1, -1, -1, 1, 1, 1, 1, 0, 1, -1, -1, 0})
		want := analysis.Agreement{Compared: 7, Errors: 1, Isolated: [2]int{1, 2}}
		if p, _ := partition(t, rig, nil, opts); *p.Agreement != want || p.Undetermined != 4 {
			t.Errorf("%s: %+v, %+v", estimator, p, p.Agreement)
		}
	}
}

func TestAStoppedSearchIsCertifiedOnlyWithAProof(t *testing.T) {
	m, opts := twoBlocks(100, 0.5, 0.1, 1), withEstimator(byRefined)
	whole, _ := partition(t, enginetest.Load(t, m), nil, opts)
	for opts.MaxIterations = 1; opts.MaxIterations <= whole.Iterations; opts.MaxIterations++ {
		p, _ := partition(t, enginetest.Load(t, m), nil, opts)
		if p.Certified == (p.Stop == linalg.IterationLimit) || p.Relaxation.Bound < whole.Relaxation.Value ||
			opts.MaxIterations == 1 && p.Certified {
			t.Errorf("limit %d: %+v, %+v", opts.MaxIterations, p, p.Relaxation)
		}
	}
}

func TestCommunitiesOfRealNetworks(t *testing.T) {
	for _, c := range []struct {
		name      string
		estimator analysis.CommunityEstimator
		most      int
	}{
		{"karate", byRefined, 0}, {"karate", byPaper, 0}, {"karate", bySpectral, 0},
		{"polblogs", byRefined, 62}, {"polblogs", bySpectral, 62},
	} {
		t.Run(c.name+","+string(c.estimator), func(t *testing.T) {
			m, names := readPublished(t, "real/"+c.name+".edges")
			clusters, classes := openPublished(t, "real/"+c.name+".clusters"), map[string]float64{}
			for range m {
				var name string
				var class int
				if _, err := fmt.Fscan(clusters, &name, &class); err != nil {
					t.Fatal(err)
				}
				classes[name] = float64(2*(class%2) - 1)
			}
			truth := make([]float64, len(m))
			for i := range truth {
				truth[i] = classes[string(names.Append(nil, i))]
			}
			rig, opts := enginetest.Load(t, m), withEstimator(c.estimator)
			opts.Truth = putColumn(t, rig, truth)
			p, _ := partition(t, rig, nil, opts)
			if t.Logf("%d errors", p.Agreement.Errors); p.Stop != linalg.Converged || p.Agreement.Compared != len(m) || p.Agreement.Errors > c.most {
				t.Errorf("%+v, %+v", p, p.Agreement)
			}
		})
	}
}

func TestOnlyThePaperEstimatorTakesNegativeWeights(t *testing.T) {
	rig := enginetest.Load(t, graphOf(20, func(i, j int) float64 { return 2*oneIf((i+j)%2 == 0) - 1 }))
	if p, _ := partition(t, rig, nil, withEstimator(byPaper)); !p.Certified || p.Sizes != [2]int{10, 10} {
		t.Errorf("%+v", p)
	}
	for _, estimator := range []analysis.CommunityEstimator{byRefined, bySpectral, "unknown"} {
		if _, err := analysis.Communities(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats}, withEstimator(estimator)); !fault.IsInput(err) {
			t.Errorf("%s: %v", estimator, err)
		}
	}
}

func TestAnOptimumOfZeroIsSolvedAtTheRoundingFloor(t *testing.T) {
	star := make(enginetest.Matrix, 2001)
	for leaf := 1; leaf < len(star); leaf++ {
		star.Set(0, leaf, 1)
	}
	for name, c := range map[string]struct {
		m         enginetest.Matrix
		estimator analysis.CommunityEstimator
	}{
		"bipartite":  {twoBlocks(100, 0, 1, 1), byRefined},
		"star":       {star, byRefined},
		"complete":   {twoBlocks(100, 1, 1, 1), byPaper},
		"heavy path": {pathOf(1e4, 1e4), byRefined},
	} {
		p, _ := partition(t, enginetest.Load(t, c.m), nil, withEstimator(c.estimator))
		if r := p.Relaxation; p.Stop != linalg.RoundingFloor || p.Certified || p.Iterations > 200 ||
			r.Value > 0 || r.Bound < 0 || r.Gap <= sdpControl.Gap || r.Gap > 1e-7*magnitude(c.m) {
			t.Errorf("%s: %+v, %+v", name, p, r)
		}
	}
}

// The top eigenvector tells two equal cliques apart, and is 0 on a separate path.
func TestSpectralLabelsAreUndeterminedWhereTheVectorIsZero(t *testing.T) {
	for _, c := range []struct{ clique, path int }{{5, 6}, {40, 8}, {150, 3}} {
		m := graphOf(2*c.clique+c.path, func(i, j int) float64 {
			if j < 2*c.clique {
				return oneIf(i/c.clique == j/c.clique)
			}
			return oneIf(i >= 2*c.clique && j == i+1)
		})
		p, _ := partition(t, enginetest.Load(t, m), nil, withEstimator(bySpectral))
		if p.Sizes != [2]int{c.clique, c.clique} || p.Undetermined != c.path {
			t.Errorf("%+v: %+v", c, p)
		}
	}
}

// Without w, a heavy triangle's eigenvalue of nearly 1 beats that of the two blocks.
func TestSpectralLabelsDoNotDependOnTheUnitOfTheWeights(t *testing.T) {
	blocks, truth := twoBlocks(600, 0.1, 0.01, 1), make([]float64, 603)
	for i := range blocks {
		truth[i] = float64(1 - 2*(i%2))
	}
	for _, weight := range []float64{1e-6, 1, 10, 1e6} {
		rig, opts := enginetest.Load(t, graphOf(603, func(i, j int) float64 {
			if j < 600 {
				return weight * blocks[i][j]
			}
			return weight * oneIf(i >= 600)
		})), withEstimator(bySpectral)
		opts.Truth = putColumn(t, rig, truth)
		if p, _ := partition(t, rig, nil, opts); p.Agreement.Compared != 600 || p.Agreement.Errors != 0 {
			t.Errorf("weight %g: %+v", weight, p.Agreement)
		}
	}
}

func TestTheSpectralEstimatorMatchesItsDefinition(t *testing.T) {
	m, total, edges := twoBlocks(80, 0.4, 0.1, 1), 0.0, 0.0
	for i := range m {
		for j := range i {
			if weight := float64(3 + (i*j)%5); m[i][j] != 0 {
				m.Set(i, j, weight)
				total, edges = total+weight, edges+1
			}
		}
	}
	m.Set(7, 7, 100)
	a, scaled := m.Dense(), denseCost(m, byRefined)
	root := func(i int) float64 { return math.Sqrt(floats.Sum(a.RawRowView(i)) + total/edges) }
	scaled.Apply(func(i, j int, v float64) float64 { return v / root(i) / root(j) }, scaled)
	p, _ := partition(t, enginetest.Load(t, m), nil, withEstimator(bySpectral))
	if got, want := p.Spectrum.Values[0], enginetest.Eigenvalues(t, scaled)[0]; math.Abs(got-want) > 1e-10 {
		t.Errorf("the top eigenvalue is %v, not %v", got, want)
	}
}

func TestARoughSpectralSolveKeepsItsLabels(t *testing.T) {
	opts := withEstimator(bySpectral)
	opts.Tolerance = 0.1
	if p, _ := partition(t, enginetest.Load(t, twoBlocks(400, 0.2, 0.02, 1)), nil, opts); p.Undetermined != 0 {
		t.Errorf("%+v", p)
	}
}
