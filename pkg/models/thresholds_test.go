package models

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

func thresholdsOf(t *testing.T, kind Kind, d int, p, mu float64) Thresholds {
	t.Helper()
	got, err := Model{Kind: kind, N: 2, D: d, P: p, Mu: mu}.Thresholds()
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func checkWithin(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-want) > tolerance {
		t.Errorf("%s = %.15g, want %.15g ± %.1g", name, got, want, tolerance)
	}
}

func checkRelative(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	checkWithin(t, name, got, want, tolerance*math.Abs(want))
}

type reference struct {
	kind  Kind
	d     int
	p, mu float64
	want  Thresholds
}

func (r reference) run(t *testing.T) {
	t.Run(fmt.Sprintf("%s,d=%d,p=%g,mu=%g", r.kind, r.d, r.p, r.mu), func(t *testing.T) {
		got := thresholdsOf(t, r.kind, r.d, r.p, r.mu)
		dot := r.want.Threshold
		if r.kind != Sphere {
			dot /= math.Sqrt(float64(r.d))
		}
		checkRelative(t, "Threshold", got.Threshold, r.want.Threshold, 1e-9)
		checkRelative(t, "Dot", got.Dot, dot, 1e-9)
		checkRelative(t, "Signal", got.Signal, r.want.Signal, 1e-6)
		checkRelative(t, "Second", got.Second, r.want.Second, 1e-6)
		checkRelative(t, "PSame", got.PSame, r.want.PSame, 1e-6)
		// The table rounds p₋ to six digits, which alone can exceed 10⁻⁶p. Its p₊
		// has nine, and fixes p₋ = 2p − p₊ closely enough.
		checkWithin(t, "POther", got.POther, r.want.POther, max(1e-6*r.p, 5e-6*r.want.POther))
		if r.kind == Mixture {
			checkWithin(t, "POther", got.POther, 2*r.p-r.want.PSame, 1e-6*r.p)
		}
	})
}

func TestThresholdsMatchReferenceTable(t *testing.T) {
	file, err := os.Open("../../../shared/thresholds.csv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no table of reference thresholds beside the checkout")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("read %d rows: %v", len(rows), err)
	}

	for _, row := range rows[1:] {
		value := map[string]float64{}
		for i, name := range rows[0] {
			if name == "model" || row[i] == "" {
				continue
			}
			if value[name], err = strconv.ParseFloat(row[i], 64); err != nil {
				t.Fatal(err)
			}
		}
		reference{Kind(row[0]), int(value["d"]), value["p"], value["mu"], Thresholds{
			Threshold: value["threshold"], Signal: value["signal"], Second: value["second"],
			PSame: value["p_same"], POther: value["p_other"],
		}}.run(t)
	}
}

func TestKnownThresholds(t *testing.T) {
	for _, r := range []reference{
		{Sphere, 64, 0.002, 0, Thresholds{Threshold: 0.352305331983, Signal: 0.000770081276, Second: 0.00027130374}},
		{Sphere, 20000, 0.3, 0, Thresholds{Threshold: 0.00370819789811, Signal: 0.00245858033, Second: 9.11690242e-06}},
		{Gaussian, 64, 0.002, 0, Thresholds{Threshold: 2.93536924259, Signal: 0.000813886666}},
		{Mixture, 256, 0.002, 0.17, Thresholds{Threshold: 3.22685384931, PSame: 0.0038235351, POther: 0.000176465}},
		{Mixture, 1024, 1e-5, 1, Thresholds{Threshold: 39.2852545343, PSame: 2e-5}},
	} {
		r.run(t)
	}
}

// In three dimensions a dot product on the sphere is uniform on [−1, 1].
func TestSphereInThreeDimensions(t *testing.T) {
	for _, p := range []float64{1e-100, 1e-12, 1e-5, 0.25, 0.3, 0.5 - 1e-12} {
		got := thresholdsOf(t, Sphere, 3, p, 0)
		checkRelative(t, "τ", got.Threshold, 1-2*p, 1e-13)
		checkRelative(t, "λ₁", got.Signal, p*(1-p), 1e-12)
		checkRelative(t, "λ₂", got.Second, p*(1-p)*(1-2*p), 1e-12)
	}
}

// In two dimensions a dot product of normal vectors has the Laplace law.
func TestGaussianInTwoDimensions(t *testing.T) {
	for _, p := range []float64{minP, 1e-12, 1e-5, 0.25, 0.3, 0.4999} {
		got := thresholdsOf(t, Gaussian, 2, p, 0)
		level := -math.Log(2 * p)
		checkRelative(t, "u", got.Threshold, level/math.Sqrt2, 1e-10)
		checkRelative(t, "β", got.Signal, p*(1+level)/2, 1e-10)
	}
}

func TestMixtureWithoutSeparationIsGaussian(t *testing.T) {
	for _, d := range []int{1, 2, 64, MaxDim} {
		for _, p := range []float64{1e-12, 0.002, 0.4} {
			want := thresholdsOf(t, Gaussian, d, p, 0).Threshold
			for _, mu := range []float64{0, 1e-9} {
				got := thresholdsOf(t, Mixture, d, p, mu)
				checkRelative(t, "τ", got.Threshold, want, 1e-12)
				checkRelative(t, "p₊", got.PSame, p, 1e-10)
				checkRelative(t, "p₋", got.POther, p, 1e-10)
			}
		}
	}
}

// In one dimension the definition, p_± = E Q((τ ∓ μz)/|z|) with z = g + μ, is a
// single real integral, and owes nothing to the contour that the package uses.
func TestMixtureInOneDimension(t *testing.T) {
	for _, mu := range []float64{0, 0.5, 2, 10} {
		for _, p := range []float64{1e-12, 0.01, 0.3, 0.45, 0.7, 0.999} {
			got := thresholdsOf(t, Mixture, 1, p, mu)
			edge := func(sign float64) (sum float64) {
				f := func(z float64) float64 {
					q := math.Erfc((got.Threshold-sign*mu*z)/math.Abs(z)/math.Sqrt2) / 2
					return q * distuv.UnitNormal.Prob(z-mu)
				}
				// The panels shrink towards z = 0, where f is not analytic.
				for z := 30.0; z > 1e-12; z *= 0.8 {
					sum += quad.Fixed(f, 0.8*z, z, 20, nil, 0) + quad.Fixed(f, -z, -0.8*z, 20, nil, 0)
				}
				return sum
			}
			name := fmt.Sprintf("μ = %g, p = %g: ", mu, p)
			checkRelative(t, name+"p₊", got.PSame, edge(1), 1e-9)
			checkRelative(t, name+"p₋", got.POther, edge(-1), 1e-9)
		}
	}
}

func TestThresholdsOverTheDomain(t *testing.T) {
	belowHalf := []float64{minP, 1e-12, 0.002, 0.25, 0.26, 0.499999}
	mixture := []float64{minP, 1e-12, 0.002, 0.3, 0.499999, 0.5, 0.7, 0.999}

	for _, d := range []int{1, 3, 17, MaxDim} {
		for _, kind := range []Kind{Sphere, Gaussian} {
			if kind == Sphere && d < 3 {
				continue
			}
			previous := math.Inf(1)
			for _, p := range belowHalf {
				got := thresholdsOf(t, kind, d, p, 0)
				if ok := 0 < got.Threshold && got.Threshold < previous && got.Signal > 0; !ok {
					t.Errorf("%s, d = %d, p = %g: %+v after threshold %g", kind, d, p, got, previous)
				}
				previous = got.Threshold
			}
		}
		for _, mu := range []float64{0.01, 1, 10} {
			previous := math.Inf(1)
			for _, p := range mixture {
				got := thresholdsOf(t, Mixture, d, p, mu)
				name := fmt.Sprintf("mixture, d = %d, p = %g, μ = %g", d, p, mu)
				checkRelative(t, name+": (p₊+p₋)/2", (got.PSame+got.POther)/2, p, 1e-9)
				if ok := got.Threshold < previous && 0 <= got.POther && got.POther < got.PSame && got.PSame <= 1; !ok {
					t.Errorf("%s: %+v after threshold %g", name, got, previous)
				}
				previous = got.Threshold
			}
		}
	}
}

func TestThresholdsRefuseWhatTheyCannotCompute(t *testing.T) {
	for _, m := range []Model{
		{Kind: Sphere, N: 2, D: 2, P: 0.1},
		{Kind: Sphere, N: 2, D: 64, P: 5e-324},
		{Kind: Mixture, N: 2, D: 64, P: 0.1, Mu: 1e15},
		{Kind: Mixture, N: 2, D: 64, P: 0.5, Mu: 1e300},
	} {
		if got, err := m.Thresholds(); err == nil {
			t.Errorf("%+v: got %+v, want an error", m, got)
		}
	}
}

func BenchmarkThresholds(b *testing.B) {
	for _, m := range []Model{
		{Kind: Sphere, N: 2, D: 64, P: 0.002},
		{Kind: Gaussian, N: 2, D: 64, P: 0.002},
		{Kind: Mixture, N: 2, D: 256, P: 0.002, Mu: 0.3},
		{Kind: Mixture, N: 2, D: 1, P: 1e-12, Mu: 10},
	} {
		b.Run(fmt.Sprintf("%s,d=%d", m.Kind, m.D), func(b *testing.B) {
			for b.Loop() {
				if _, err := m.Thresholds(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
