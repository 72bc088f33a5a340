package analysis_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	"github.com/geospec/geospec/pkg/models"
)

// checkDensity compares an estimate with the true eigenvalues, blurred alike. The
// bound is on the area between the curves.
func checkDensity(t *testing.T, got *linalg.Density, values []float64, bound float64) {
	t.Helper()
	step, distance := got.Points[1]-got.Points[0], 0.0
	for i, x := range got.Points {
		want := 0.0
		for _, v := range values {
			want += distuv.UnitNormal.Prob((x-v)/got.Bandwidth) / got.Bandwidth / float64(len(values))
		}
		distance += math.Abs(got.Values[i]-want) * step
	}
	if area := floats.Sum(got.Values) * step; !(math.Abs(area-1) < 1e-5 && distance < bound) {
		t.Errorf("the area is %g, and %g of it is misplaced", area, distance)
	}
}

func TestDensityMatchesDenseEigenvalues(t *testing.T) {
	diagonal, vast, complete := make(enginetest.Matrix, 500), make(enginetest.Matrix, 40), make(enginetest.Matrix, 30)
	for i := range diagonal {
		diagonal.Set(i, i, math.Sqrt(float64(i+1)))
	}
	for i := range vast {
		vast.Set(i, i, 1e200*float64(1+i%3))
	}
	for i := range complete {
		for j := range i {
			complete.Set(i, j, 1)
		}
	}
	for name, c := range map[string]struct {
		m        enginetest.Matrix
		operator analysis.Operator
		bound    float64
	}{
		"laplacian":  {lumpyGraph(true), analysis.Laplacian, 0.03},
		"normalized": {lumpyGraph(false), analysis.Normalized, 0.03},
		// Sign vectors give the trace of a diagonal matrix exactly.
		"diagonal":        {diagonal, analysis.Adjacency, 2e-3},
		"three values":    {vast, analysis.Adjacency, 1e-9},
		"cancels to zero": {complete, analysis.Centered, 1e-9},
		"one vertex":      {make(enginetest.Matrix, 1), analysis.Adjacency, 1e-9},
	} {
		t.Run(name, func(t *testing.T) {
			rig := enginetest.Load(t, c.m)
			got, err := analysis.SpectralDensity(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, c.operator, nil)
			if err != nil {
				t.Fatal(err)
			}
			checkDensity(t, got, enginetest.Eigenvalues(t, denseOperator(c.m.Dense(), c.operator, 0)), c.bound)
		})
	}
}

// denseResidual builds the residual operator from the latent rows alone.
func denseResidual(t *testing.T, model models.Model) *mat.Dense {
	t.Helper()
	thresholds, err := model.Thresholds()
	if err != nil {
		t.Fatal(err)
	}
	n, rows := model.N, make([]float32, model.N*model.D)
	model.Fill(rows, 0)
	latent := mat.NewDense(n, model.D, nil)
	latent.Apply(func(i, j int, _ float64) float64 { return float64(rows[i*model.D+j]) }, latent)
	var b, projector mat.Dense
	b.Mul(latent, latent.T())
	weight := float64(model.D) * thresholds.Signal
	b.Apply(func(i, j int, dot float64) float64 {
		switch {
		case i == j:
			return weight * (1 - dot)
		case dot >= thresholds.Dot:
			return 1 - model.P - weight*dot
		}
		return -model.P - weight*dot
	}, &b)
	if model.Kind == models.Gaussian {
		projector.Apply(func(i, j int, _ float64) float64 { return max(0, 1-math.Abs(float64(i-j))) - 1/float64(n) }, &b)
		b.Product(&projector, mat.DenseCopyOf(&b), &projector)
	}
	return &b
}

func TestResidualMatchesItsDefinition(t *testing.T) {
	for _, kind := range []models.Kind{models.Sphere, models.Gaussian} {
		model := models.Model{Kind: kind, N: 300, D: 13, P: 0.1, Seed: 2}
		all := enginetest.Eigenvalues(t, denseResidual(t, model))
		rig, g := loadModel(t, model)
		got, err := analysis.Spectrum(rig.Space, g, analysis.Residual, eigen.Options{Control: defaultControl, K: 5, Which: eigen.Both})
		if err != nil {
			t.Fatal(err)
		}
		if want := append(all[:5:5], all[len(all)-5:]...); !floats.EqualApprox(got.Values, want, 1e-8) {
			t.Errorf("%s: got %v, want %v", kind, got.Values, want)
		}
		density, err := analysis.SpectralDensity(rig.Space, g, analysis.Residual, nil)
		if err != nil {
			t.Fatal(err)
		}
		checkDensity(t, density, all, 0.03)
	}

	rig := enginetest.Load(t, lumpyGraph(false))
	if _, err := analysis.SpectralDensity(rig.Space, analysis.Graph{}, analysis.Residual, nil); !fault.IsInput(err) {
		t.Errorf("without a model: got %v", err)
	}
}
