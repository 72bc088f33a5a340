package linalg_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

func claimAbove(rig enginetest.Rig, level float64, steps int) linalg.Claim {
	return linalg.Claim{
		Level: level, Norm: 1.001 * rig.Loaded.MaxRowSum, Noise: linalg.ProductNoise(rig.Loaded.Rows, rig.Loaded.MaxDegree+1),
		Failure: linalg.FailureProbability, MaxSteps: steps,
	}
}

func proveAbove(t *testing.T, rig enginetest.Rig, claim linalg.Claim) linalg.Proof {
	t.Helper()
	proof, err := linalg.ProveAbove(rig.Space, linalg.Adjacency{}, claim)
	if err != nil {
		t.Fatal(err)
	}
	return proof
}

func TestProofsBracketTheSmallestEigenvalue(t *testing.T) {
	for name, m := range map[string]matrix{
		"one row":    enginetest.Diagonal(1, func(int) float64 { return 3 }),
		"identity":   enginetest.Diagonal(50, func(int) float64 { return 1 }),
		"star":       enginetest.Star(40),
		"ring":       enginetest.Ring(301),
		"laplacian":  enginetest.LaplacianOf(enginetest.Scattered(300, 4, 1, enginetest.Unweighted)),
		"signed":     enginetest.Scattered(300, 6, 2, (*rand.Rand).NormFloat64),
		"tiny":       enginetest.Scattered(100, 6, 3, func(r *rand.Rand) float64 { return 1e-200 * r.NormFloat64() }),
		"huge":       enginetest.Scattered(100, 6, 4, func(r *rand.Rand) float64 { return 1e200 * r.NormFloat64() }),
		"near twins": enginetest.Diagonal(300, func(i int) float64 { return max(float64(i)*1e-9, float64(i-20)) }),
	} {
		t.Run(name, func(t *testing.T) {
			rig, least := enginetest.Load(t, m), slices.Min(enginetest.Eigenvalues(t, m.Dense()))
			norm := rig.Loaded.MaxRowSum
			for _, c := range []struct {
				offset float64
				steps  int
				want   linalg.Verdict
			}{
				{-1e-2, 5000, linalg.Proven}, {-1e-8, 5000, linalg.Proven},
				{1e-2, 5000, linalg.Refuted}, {1e-8, 5000, linalg.Refuted},
				{0, 5000, linalg.Undecided}, {-1e-8, 1, ""}, {-1e-8, 2, ""}, {1e-8, 10, ""},
			} {
				claim := claimAbove(rig, least+c.offset*norm, c.steps)
				proof := proveAbove(t, rig, claim)
				if c.want != "" && proof.Verdict != c.want || proof.Verdict == linalg.Proven && (c.offset >= 0 || proof.Lower < claim.Level) {
					t.Errorf("%+v: %+v", c, proof)
				}
				if proof.Lower > least || proof.Ritz < least-1e-12*norm || proof.Steps > c.steps {
					t.Errorf("%+v: %+v does not bracket %v", c, proof, least)
				}
			}
		})
	}
}

// The bound is tight for a lone eigenvalue just below the level, with all others
// equal. With a large chance of failure allowed, misses are frequent enough to count.
func TestProofsFailNoMoreOftenThanAllowed(t *testing.T) {
	const trials, failure = 400, 0.25
	rig := enginetest.Load(t, enginetest.Diagonal(256, func(i int) float64 {
		if i == 0 {
			return -1e-6
		}
		return 1
	}))
	wrong := 0
	for range trials {
		claim := claimAbove(rig, 0, 100)
		if claim.Failure = failure; proveAbove(t, rig, claim).Verdict == linalg.Proven {
			wrong++
		}
	}
	if wrong == 0 || wrong > trials*failure {
		t.Errorf("%d of %d proofs were wrong", wrong, trials)
	}
}

func TestAProofTakesFewerStepsThanKuczynskiAndWozniakowskiNeed(t *testing.T) {
	const n = 4000
	for _, margin := range []float64{1e-2, 1e-4} {
		rig := enginetest.Load(t, enginetest.Diagonal(n, func(i int) float64 {
			return margin + (1-margin)*(1-math.Cos(math.Pi*float64(i)/n))/2
		}))
		// 1.648·√n·exp(−√ε(2m−1)) = failure
		needed := (math.Log(1.648*math.Sqrt(n)/linalg.FailureProbability)/math.Sqrt(margin) + 1) / 2
		proof := proveAbove(t, rig, claimAbove(rig, 0, 5000))
		if proof.Verdict != linalg.Proven || float64(proof.Steps) > needed/2 {
			t.Errorf("margin %g: %+v, where their bound needs %.0f steps", margin, proof, needed)
		}
	}
}

func TestSharpeningNarrowsTheBracketAndHaltEndsIt(t *testing.T) {
	rig := enginetest.Load(t, enginetest.Scattered(300, 6, 2, (*rand.Rand).NormFloat64))
	claim := claimAbove(rig, -rig.Loaded.MaxRowSum, 200)
	claim.Sharpen = 200
	if proof := proveAbove(t, rig, claim); proof.Verdict != linalg.Proven || proof.Ritz-proof.Lower > 1e-8 {
		t.Errorf("sharpened: %+v", proof)
	}
	claim.Halt = func() bool { return true }
	if proof := proveAbove(t, rig, claim); proof.Verdict != linalg.Undecided || proof.Steps != 1 {
		t.Errorf("halted: %+v", proof)
	}
}

func TestLiftingLeavesOutOneEigenvalueOnly(t *testing.T) {
	for parts, want := range map[int]bool{1: true, 2: false} {
		t.Run(fmt.Sprint(parts), func(t *testing.T) {
			rig := enginetest.Load(t, enginetest.LaplacianOf(enginetest.Copies(enginetest.Ring(40), parts)))
			ones := rig.Space.New(1)
			rig.Space.AddToRows(ones, []float64{1})
			claim := claimAbove(rig, 0, 5000)
			claim.Norm++
			lifted := linalg.Lifted{Inner: linalg.Adjacency{}, Z: ones, Height: 1 / float64(rig.Loaded.Rows)}
			proof, err := linalg.ProveAbove(rig.Space, lifted, claim)
			if err != nil || (proof.Verdict == linalg.Proven) != want {
				t.Errorf("%+v, %v", proof, err)
			}
		})
	}
}
