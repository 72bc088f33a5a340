package analysis_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	"github.com/geospec/geospec/pkg/models"
)

func wantShape(t *testing.T, name string, rig enginetest.Rig, positions *mat.Dense, least float64) *analysis.Embedding {
	t.Helper()
	n, dim := positions.Dims()
	e, points := embedNormalized(t, rig, analysis.EmbedOptions{Dim: dim})
	got := explained(t, pickRows(points, rowRange(0, n)), positions)
	if t.Logf("%s: R² %.3f with r = %.3g", name, got, e.Regularize); !(got >= least) || e.Spectrum.Stop != linalg.Converged {
		t.Errorf("%s: R² is under %g, or the stop %q is a failure", name, least, e.Spectrum.Stop)
	}
	return e
}

func TestTheDefaultKeepsTheShapeOfAMesh(t *testing.T) {
	square, positions := neighbourGraph(20_000, 2, 15, 1)
	if e := wantShape(t, "square", enginetest.Load(t, square), positions, 0.95); e.Regularize != 0 {
		t.Errorf("a square got r = %g", e.Regularize)
	}
	cube, positions := neighbourGraph(3000, 3, 6, 2)
	wantShape(t, "cube", enginetest.Load(t, cube), positions, 0.95)

	small, positions := neighbourGraph(3000, 2, 8, 3)
	r := rand.New(rand.NewPCG(4, 4))
	weighted := mapEdges(small, len(small), func(i, j int, _ float64) (int, int, float64) { return i, j, math.Exp(2 * r.NormFloat64()) })
	wantShape(t, "heavy-tailed weights", enginetest.Load(t, weighted), positions, 0.9)

	tailed := unionOf(small, chainOf(150))
	tailed.Set(0, len(small), 1)
	if e := wantShape(t, "a dangling path", enginetest.Load(t, tailed), positions, 0.95); e.Regularize == 0 {
		t.Error("a dangling path got no r")
	}

	sphere, _ := loadModel(t, modelOf(models.Sphere, 20_000, 3, 30))
	latent := sphere.Space.NewTall(3)
	sphere.Space.Latent(latent)
	wantShape(t, "sphere", sphere, sphere.Read(t, latent), 0.95)
}

func TestALooseToleranceKeepsTheShapeOfAMesh(t *testing.T) {
	m, positions := neighbourGraph(5000, 2, 6, 5)
	_, points := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Dim: 2, Control: eigen.Control{Tolerance: 1e-2}})
	if got := explained(t, points, positions); !(got >= 0.95) {
		t.Errorf("R² is %.3f", got)
	}
}

func TestTheDefaultDrawsMinnesotaAsAMap(t *testing.T) {
	m, edges, places := make(enginetest.Matrix, 2642), openPublished(t, "meshes/minnesota.edges"), openPublished(t, "meshes/minnesota.xy")
	positions := mat.NewDense(len(m), 2, nil)
	for i := range m {
		if _, err := fmt.Fscan(places, &positions.RawRowView(i)[0], &positions.RawRowView(i)[1]); err != nil {
			t.Fatal(err)
		}
	}
	for i, j := 0, 0; ; m.Set(i, j, 1) {
		if _, err := fmt.Fscan(edges, &i, &j); err != nil {
			break
		}
	}
	wantShape(t, "all of it", enginetest.Load(t, m), positions, 0.55)
	largest, kept := largestComponent(m)
	wantShape(t, "its largest component", enginetest.Load(t, largest), pickRows(positions, kept), 0.55)
}

func TestTheDefaultSeparatesCorasSubjects(t *testing.T) {
	text, err := io.ReadAll(openPublished(t, "labelled/cora.gml"))
	if err != nil {
		t.Fatal(err)
	}
	var subjects []string
	var classes []int
	for _, match := range regexp.MustCompile(`gt "(\w+)"`).FindAllStringSubmatch(string(text), -1) {
		if !slices.Contains(subjects, match[1]) {
			subjects = append(subjects, match[1])
		}
		classes = append(classes, slices.Index(subjects, match[1]))
	}
	m := make(enginetest.Matrix, len(classes))
	for _, match := range regexp.MustCompile(`source (\d+)\s+target (\d+)`).FindAllStringSubmatch(string(text), -1) {
		i, _ := strconv.Atoi(match[1])
		j, _ := strconv.Atoi(match[2])
		m.Set(i, j, 1)
	}
	score := func(m enginetest.Matrix, classes []int, r *float64) float64 {
		_, points := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Dim: 16, Regularize: r})
		return accuracy(points, classes)
	}
	if got, whole := score(m, classes, nil), score(m, classes, new(3.9)); got < whole {
		t.Errorf("side by side the accuracy is %.3f, and in one piece with the mean degree as r %.3f", got, whole)
	}
	largest, kept := largestComponent(m)
	for i, old := range kept {
		kept[i] = classes[old]
	}
	if got := score(largest, kept, nil); got < 0.79 {
		t.Errorf("on the largest component the accuracy is %.3f", got)
	}
}

func TestTheDefaultSeparatesSparseBlocksWithHubs(t *testing.T) {
	const n, blocks = 3000, 4
	m, classes := largestComponent(plantedBlocks(n, blocks, 4, 0.33, heavyTailedPull))
	for i := range classes {
		classes[i] /= n / blocks
	}
	e, points := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Dim: blocks - 1})
	_, plain := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Dim: blocks - 1, Regularize: new(0.0)})
	if got, without := accuracy(points, classes), accuracy(plain, classes); got < 0.7 || got < without+0.1 {
		t.Errorf("the accuracy is %.3f with r = %.3g, and %.3f without", got, e.Regularize, without)
	}

	// The reported r is the one in the formula.
	_, again := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Dim: blocks - 1, Regularize: &e.Regularize})
	if !floats.EqualApprox(points.RawMatrix().Data, again.RawMatrix().Data, 1e-6) {
		t.Error("the reported r gives other points")
	}
}

func TestTheIterationsOfAShortEmbeddingReproduceIt(t *testing.T) {
	m, _ := largestComponent(plantedBlocks(600, 4, 4, 0.2, heavyTailedPull))
	whole, _ := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{})
	for _, share := range []float64{0.1, 0.4, 0.7, 0.97} {
		limit, steps := int(share*float64(whole.Spectrum.Iterations)), 0
		control := eigen.Control{
			Progress: func(p eigen.Progress) { steps = p.Iteration },
			Expired:  func() bool { return steps >= limit },
		}
		short, want := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Control: control})
		again, got := embedNormalized(t, enginetest.Load(t, m), analysis.EmbedOptions{Control: eigen.Control{MaxIterations: short.Spectrum.Iterations}})
		if short.Spectrum.Stop != linalg.TimeLimit || again.Spectrum.Stop != linalg.IterationLimit || !mat.Equal(got, want) {
			t.Errorf("after %d iterations: stops %s and %s, or other points", limit, short.Spectrum.Stop, again.Spectrum.Stop)
		}
	}
}
