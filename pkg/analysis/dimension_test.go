package analysis_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/models"
)

func TestAutomaticDimension(t *testing.T) {
	const noise = 0
	sphere := func(n, d int, degree float64) enginetest.Rig {
		rig, _ := loadModel(t, modelOf(models.Sphere, n, d, degree))
		return rig
	}
	cube := func(dim int) enginetest.Rig {
		m, _ := neighbourGraph(2000, dim, 10, 7)
		return enginetest.Load(t, m)
	}
	blocks := func(n, count, degree int, pull func(*rand.Rand) float64) enginetest.Rig {
		return enginetest.Load(t, plantedBlocks(n, count, degree, 0.25, pull))
	}
	r := rand.New(rand.NewPCG(1, 1))
	weighted := mapEdges(plantedBlocks(1500, 1, 20, 0, evenPull), 1500, func(i, j int, _ float64) (int, int, float64) { return i, j, r.ExpFloat64() })
	trees := make(enginetest.Matrix, 8000)
	for range 3 * len(trees) / 4 {
		trees.Set(r.IntN(len(trees)), r.IntN(len(trees)), 1)
	}
	flat, _ := neighbourGraph(900, 2, 10, 8)
	for name, c := range map[string]struct {
		rig  enginetest.Rig
		want int
	}{
		"a sphere at d = 3":          {sphere(10_000, 3, 100), 3},
		"a sphere at d = 48":         {sphere(10_000, 48, 100), 48},
		"a sphere at d = 30":         {sphere(3000, 30, 120), 30},
		"a sparse sphere":            {sphere(3000, 6, 20), 6},
		"a square":                   {cube(2), 2},
		"a cube":                     {cube(3), 3},
		"50 blocks":                  {blocks(10_000, 50, 100, evenPull), 49},
		"70 blocks":                  {blocks(2100, 70, 30, evenPull), 69},
		"2 blocks":                   {blocks(600, 2, 20, evenPull), 1},
		"5 blocks with hubs":         {blocks(2000, 5, 8, heavyTailedPull), 4},
		"the richer component":       {enginetest.Load(t, unionOf(flat, plantedBlocks(600, 6, 30, 0.2, evenPull))), 5},
		"Erdős–Rényi":                {blocks(10_000, 1, 100, evenPull), noise},
		"sparse noise":               {blocks(1500, 1, 4, evenPull), noise},
		"noise that is mostly trees": {enginetest.Load(t, trees), noise},
		"noise with hubs":            {blocks(1500, 1, 10, heavyTailedPull), noise},
		"noise with weights":         {enginetest.Load(t, weighted), noise},
		"a complete graph":           {enginetest.Load(t, graphOf(20, func(i, j int) float64 { return oneIf(i != j) })), noise},
		"a graph without an edge":    {enginetest.Load(t, make(enginetest.Matrix, 50)), noise},
	} {
		e, points := embedNormalized(t, c.rig, analysis.EmbedOptions{})
		_, dim := points.Dims()
		if found := e.Search.Found; found != (c.want != noise) || found && dim != c.want || !found && dim != 2 {
			t.Errorf("%s: got %d dimensions, found %v, want %d", name, dim, found, c.want)
		}
	}
}

func TestTheNoiseEdgeComesFromTheSquaresOfTheEigenvalues(t *testing.T) {
	const r = 0.5
	m := lumpyGraph(true)
	values := enginetest.Eigenvalues(t, denseOperator(m.Dense(), analysis.Normalized, r))
	variance := floats.Dot(values[1:], values[1:]) / float64(len(m)) / (values[0] * values[0])
	want := 2 * values[0] * math.Sqrt(variance*(1-variance))
	if e, _ := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Regularize: new(r)}); math.Abs(e.Search.NoiseEdge-want) > 1e-6 {
		t.Errorf("got %g, want %g", e.Search.NoiseEdge, want)
	}
}

func TestAWiderSearchAsksForItsMemory(t *testing.T) {
	rig, refusal := enginetest.Load(t, plantedBlocks(1200, 40, 30, 0.2, evenPull)), errors.New("no room")
	_, err := analysis.Embed(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats}, analysis.EmbedOptions{
		Control: defaultControl, Estimator: analysis.NormalizedEstimator, Grow: func(int) error { return refusal },
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got the error %v", err)
	}
}
