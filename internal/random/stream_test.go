package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// sigmas is how many standard errors a statistic may stray.
const sigmas = 4.5

func checkScore(t *testing.T, name string, got, mean, standardError float64) {
	t.Helper()
	if math.IsNaN(got) || math.Abs(got-mean) > sigmas*standardError {
		t.Errorf("%s = %g, want %g with standard error %.2g", name, got, mean, standardError)
	}
}

// checkLaw runs the Kolmogorov–Smirnov test at level 10⁻⁴.
func checkLaw(t *testing.T, draw func() float64, cdf func(float64) float64) {
	t.Helper()
	const n = 200_000
	u := make([]float64, n)
	for i := range u {
		u[i] = cdf(draw())
	}
	slices.Sort(u)
	distance := 0.0
	for i, x := range u {
		distance = max(distance, x-float64(i)/n, float64(i+1)/n-x)
	}
	if score := distance * math.Sqrt(n); math.IsNaN(score) || score > 2.23 {
		t.Errorf("Kolmogorov–Smirnov statistic √n·D = %.2f, want at most 2.23", score)
	}
}

// A failure here means that every seeded result has changed.
func TestBitsArePinned(t *testing.T) {
	s := New(1, Start.Nth(2), 3)
	if got, want := s.Uint64(), uint64(0xc463e40bb514e81f); got != want {
		t.Errorf("Uint64 = %#x, want %#x", got, want)
	}
	if got, want := s.Float64(), 0.6006401885534545; got != want {
		t.Errorf("Float64 = %v, want %v", got, want)
	}

	// Enough draws to reach every layer, wedge and the tail.
	var digest uint64
	for range 1 << 20 {
		digest = absorb(digest, math.Float64bits(s.Normal()))
	}
	if want := uint64(0x77cddbd2c82b390a); digest != want {
		t.Errorf("digest of Normal = %#x, want %#x", digest, want)
	}
}

func TestFloat64IsUniform(t *testing.T) {
	s := New(1, Sample, 0)
	checkLaw(t, s.Float64, distuv.UnitUniform.CDF)
}

func TestNeighbouringStreamsAreIndependent(t *testing.T) {
	const n, draws = 50_000, 3
	for name, nth := range map[string]func(i uint64) Stream{
		"vertex":          func(i uint64) Stream { return New(0, Latent, i) },
		"high vertex":     func(i uint64) Stream { return New(0, Latent, i<<40) },
		"seed":            func(i uint64) Stream { return New(i, Latent, 0) },
		"purpose":         func(i uint64) Stream { return New(0, Purpose(i), 0) },
		"sub-purpose":     func(i uint64) Stream { return New(0, Start.Nth(i), 0) },
		"seed and vertex": func(i uint64) Stream { return New(i, Latent, n-i) },
	} {
		t.Run(name, func(t *testing.T) {
			var x [draws][n + 1]float64 // x[k][i] is stream i's k-th draw
			for i := range uint64(n + 1) {
				s := nth(i)
				for k := range x {
					x[k][i] = s.Normal()
				}
			}
			for k := range x {
				checkScore(t, "mean", stat.Mean(x[k][:n], nil), 0, 1/math.Sqrt(n))
				checkScore(t, "variance", stat.Variance(x[k][:n], nil), 1, math.Sqrt(2.0/n))
				for l := range x {
					checkScore(t, "correlation", stat.Correlation(x[k][:n], x[l][1:], nil), 0, 1/math.Sqrt(n))
				}
			}
		})
	}
}

func TestStreamsShareNoWords(t *testing.T) {
	var purposes []Purpose
	for _, p := range []Purpose{Latent, Label, Start, Sample, Rounding} {
		purposes = append(purposes, p, p.Nth(0), p.Nth(1), p.Nth(2), p.Nth(0).Nth(1), p.Nth(1).Nth(0))
	}
	seen := map[uint64]bool{}
	for _, purpose := range purposes {
		for seed := range uint64(8) {
			for vertex := range uint64(8) {
				s := New(seed, purpose, vertex)
				for range 16 {
					word := s.Uint64()
					if seen[word] {
						t.Fatalf("stream (%d, %#x, %d) repeats another's word", seed, purpose, vertex)
					}
					seen[word] = true
				}
			}
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for i := uint64(0); b.Loop(); i++ {
		New(1, Latent, i)
	}
}
