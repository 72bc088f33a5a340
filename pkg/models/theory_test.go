package models

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
)

func theoryOf(t *testing.T, m Model) Theory {
	t.Helper()
	theory, err := m.Theory()
	if err != nil {
		t.Fatal(err)
	}
	return theory
}

// In 3 dimensions λ_ℓ is half the integral of Legendre's polynomial over the cap,
// and in 4 it is (2/π)∫ sin((ℓ+1)θ) sin θ dθ/(ℓ+1).
func TestSphereKernelMatchesItsIntegrals(t *testing.T) {
	legendre := func(order int, x float64) float64 {
		before, value := 1.0, x
		for k := 1.0; k < float64(order); k++ {
			before, value = value, ((2*k+1)*x*value-k*before)/(k+1)
		}
		return value
	}
	three, four := theoryOf(t, Model{Kind: Sphere, N: 99, D: 3, P: 0.1}), theoryOf(t, Model{Kind: Sphere, N: 99, D: 4, P: 0.1})
	for i, k := range three.Kernel {
		l := float64(k.Order)
		want := []float64{
			quad.Fixed(func(x float64) float64 { return legendre(k.Order, x) / 2 }, three.Threshold, 1, 20, nil, 0),
			quad.Fixed(func(a float64) float64 { return 2 / math.Pi * math.Sin((l+1)*a) * math.Sin(a) / (l + 1) },
				0, math.Acos(four.Threshold), 30, nil, 0),
			2*l + 1, (l + 1) * (l + 1),
		}
		got := []float64{k.Value, four.Kernel[i].Value, k.Multiplicity, four.Kernel[i].Multiplicity}
		if !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("order %d: got %v, want %v", k.Order, got, want)
		}
	}
}

func TestTopMeanHasTheReferenceValues(t *testing.T) {
	// None is predicted in too few dimensions, or where the bulk swallows the signal.
	for d, want := range map[int]float64{3: 0, 16: 125.4, 32: 93.0, 64: 68.3, 4096: 0} {
		if got := theoryOf(t, Model{Kind: Sphere, N: 20_000, D: d, P: 200.0 / 19_999}).TopMean; math.Abs(got-want) > 0.06 {
			t.Errorf("d = %d: got %g, want %g", d, got, want)
		}
	}
}

// With n = 10¹² and p = e⁻¹⁶, np = 112,535.17 and √(np log n) = 1763.366.
func TestRatesBeyondTheLargestJob(t *testing.T) {
	m := Model{Kind: Gaussian, N: 1e12, D: 64, P: math.Exp(-16)}
	gaussian := theoryOf(t, m)
	m.Kind = Sphere
	sphere := theoryOf(t, m)
	const np, sparse, sampling = 112_535.17, 1763.366, 0.031339
	got := []float64{
		gaussian.DoubleCentered.Value, gaussian.Centered.Value, gaussian.Residual.Value, gaussian.Embedding,
		sphere.Centered.Value, sphere.Residual.Value, sphere.Embedding, sphere.InformationLimit,
	}
	want := []float64{
		sparse + np/2, sparse + 2*np, sparse + np*289/64, sampling + 8,
		sparse + np*sphere.Threshold, sparse + np*17/64, sampling + 0.5, 17 * np,
	}
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}
