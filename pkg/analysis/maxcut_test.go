package analysis_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/enginetest"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
)

func cutWeight(m enginetest.Matrix, labels []float64) float64 {
	weight := 0.0
	for i, row := range m {
		for j, w := range row {
			weight += w * oneIf(i < j && labels[i] != labels[j])
		}
	}
	return weight
}

// maxCut solves a graph, and checks what must hold of every result.
func maxCut(t *testing.T, m enginetest.Matrix, control linalg.SDPControl) (*analysis.Cut, []float64) {
	t.Helper()
	rig := enginetest.Load(t, m)
	cut, err := analysis.MaxCut(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats}, analysis.MaxCutOptions{SDPControl: control})
	if err != nil {
		t.Fatal(err)
	}
	labels := getColumn(t, rig, cut.Labels)
	if labels[0] != 1 || slices.ContainsFunc(labels, func(v float64) bool { return v != 1 && v != -1 }) {
		t.Fatalf("the labels are %v", labels)
	}
	if weight := cutWeight(m, labels); math.Abs(weight-cut.Weight) > 1e-12*rig.Loaded.MaxRowSum*float64(len(m)) {
		t.Errorf("the labels cut %v, not %v", weight, cut.Weight)
	}
	if !(cut.Weight <= cut.Value && cut.Value <= cut.Bound) || !cut.BoundProven ||
		cut.Gap != linalg.RelativeGap(cut.Value, cut.Bound) || cut.Stop == linalg.Converged && cut.Gap > control.Gap {
		t.Errorf("%+v is not consistent", cut)
	}
	return cut, labels
}

func TestMaxCutMatchesPublishedOptima(t *testing.T) {
	for _, c := range []struct {
		file           string
		optimum, digit float64 // the program's, and the place of its last digit
		bestKnown      float64 // cut, where 98% of it is promised
		long           bool
	}{
		{"gset/G1.txt", 12083.198, 1e-3, 11624, false},
		{"gset/G11.txt", 629.1648, 1e-4, 0, false},
		{"gset/G14.txt", 3191.567, 1e-3, 3064, false},
		{"gset/G22.txt", 14135.946, 1e-3, 13359, false},
		{"gset/G32.txt", 1567.640, 1e-3, 0, false},
		{"gset/G48.txt", 6000, 0, 6000, false},
		{"gset/G60.txt", 15222.268, 1e-3, 14188, true},
		{"sdplib/mcp100.dat-s", 226.1574, 1e-4, 0, false},
		{"sdplib/mcp124-1.dat-s", 141.9905, 1e-4, 0, false},
	} {
		t.Run(c.file, func(t *testing.T) {
			if c.long {
				skipUnlessLong(t)
			}
			m, _ := readPublished(t, c.file)
			cut, _ := maxCut(t, m, sdpControl)
			if cut.Stop != linalg.Converged || cut.Value > c.optimum+c.digit/2 || cut.Bound < c.optimum-c.digit/2 ||
				math.Abs(cut.Value-c.optimum) > 1e-6*c.optimum || cut.Weight < 0.98*c.bestKnown {
				t.Errorf("%+v", cut)
			}
		})
	}
}

func TestMaxCutOfGraphsWithKnownOptima(t *testing.T) {
	loops := graphOf(3, func(int, int) float64 { return 0 })
	loops.Set(1, 1, 5)
	complete := func(weight float64) func(int, int) float64 { return func(int, int) float64 { return weight } }
	for name, c := range map[string]struct {
		m            enginetest.Matrix
		optimum, cut float64
	}{
		"one vertex":   {make(enginetest.Matrix, 1), 0, 0},
		"no edges":     {make(enginetest.Matrix, 300), 0, 0},
		"a loop":       {loops, 0, 0},
		"one edge":     {graphOf(5, func(i, j int) float64 { return oneIf(i == 1 && j == 3) }), 1, 1},
		"triangle":     {graphOf(3, complete(1)), 2.25, 2},
		"pentagon":     {graphOf(5, func(i, j int) float64 { return oneIf(j-i == 1 || j-i == 4) }), 2.5 * (1 + math.Cos(math.Pi/5)), 4},
		"complete":     {graphOf(200, complete(1)), 1e4, 1e4},
		"all negative": {graphOf(30, complete(-1)), 0, 0},
		"tiny":         {graphOf(3, complete(1e-100)), 2.25e-100, 2e-100},
		"huge":         {graphOf(3, complete(1e100)), 2.25e100, 2e100},
		"disconnected": {graphOf(301, func(i, j int) float64 { return oneIf(i/3 == j/3) }), 225, 200},
	} {
		t.Run(name, func(t *testing.T) {
			cut, _ := maxCut(t, c.m, sdpControl)
			if cut.Stop != linalg.Converged || cut.Bound < c.optimum || cut.Value > c.optimum*(1+1e-15) ||
				cut.Value < c.optimum*(1-2e-6) || math.Abs(cut.Weight-c.cut) > 1e-12*c.cut {
				t.Errorf("%+v", cut)
			}
		})
	}
}

func TestMaxCutWithSignedWeightsAndLoopsMatchesEnumeration(t *testing.T) {
	const n = 11
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		m := graphOf(n, func(int, int) float64 { return r.NormFloat64() * oneIf(r.IntN(2) == 0) })
		m.Set(0, 0, 10*r.NormFloat64())
		best, labels := 0.0, make([]float64, n)
		for set := range 1 << (n - 1) {
			for i := range labels {
				labels[i] = float64(set >> i & 1)
			}
			best = max(best, cutWeight(m, labels))
		}
		if cut, _ := maxCut(t, m, sdpControl); cut.Stop != linalg.Converged || cut.Bound < best || cut.Weight < best-1e-9 {
			t.Errorf("seed %d: %+v, where the best cut is %v", seed, cut, best)
		}
	}
}

func TestATimeLimitGivesACutAndABoundThatAnIterationLimitRepeats(t *testing.T) {
	m := twoBlocks(400, 0.05, 0.05, 4)
	whole, _ := maxCut(t, m, sdpControl)
	for _, limit := range []int{1, 30, 150} {
		timed, counted, asked := sdpControl, sdpControl, 0
		timed.Expired = func() bool { asked++; return asked >= limit }
		a, first := maxCut(t, m, timed)
		counted.MaxIterations = a.Iterations
		b, second := maxCut(t, m, counted)
		if a.Stop != linalg.TimeLimit || b.Stop != linalg.IterationLimit || a.Bound < whole.Value {
			t.Fatalf("limit %d: %+v, then %+v", limit, a, b)
		}
		if b.Stop = a.Stop; *a != *b || !slices.Equal(first, second) {
			t.Errorf("limit %d: %+v, then %+v", limit, a, b)
		}
	}
}

func TestMaxCutRefusesBadInput(t *testing.T) {
	for weight, control := range map[float64]linalg.SDPControl{1e200: sdpControl, 1e-200: sdpControl, 1: {}} {
		rig := enginetest.Load(t, graphOf(3, func(int, int) float64 { return weight }))
		_, err := analysis.MaxCut(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats}, analysis.MaxCutOptions{SDPControl: control})
		if !fault.IsInput(err) {
			t.Errorf("weight %g: %v", weight, err)
		}
	}
}
