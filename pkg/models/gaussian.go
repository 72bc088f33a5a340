package models

import "math"

// Both models here compare S = d⟨Zᵢ,Zⱼ⟩ with a level t: the threshold is t/√d,
// and the threshold on the plain dot product is t/d.

func gaussianThresholds(d, p float64) (Thresholds, error) {
	t, err := level(d, 0, p)
	if err != nil {
		return Thresholds{}, err
	}

	// β = E[R φ(t/R)]/d = E[S; S > t]/d, and weighting S's law by S multiplies
	// M(s) by M′(s)/M(s) = ds/(1−s²).
	signal, err := product{d: d, sign: 1}.invert(t, 1, func(s complex128) complex128 { return s / (1 - s*s) })
	return Thresholds{Threshold: t / math.Sqrt(d), Dot: t / d, Signal: signal}, err
}

func mixtureThresholds(d, p, mu float64) (Thresholds, error) {
	// Flipping one label turns S into −S, so the level for 1−p is minus the
	// level for p.
	shift := d * mu * mu
	t, err := level(d, shift, min(p, 1-p))
	if err != nil {
		return Thresholds{}, err
	}
	same, other, err := pairTails(d, shift, t)
	if p > 0.5 {
		t, same.above, other.above = -t, other.below, same.below
	}
	return Thresholds{Threshold: t / math.Sqrt(d), Dot: t / d, PSame: same.above, POther: other.above}, err
}

// level returns the t ≥ 0 at which (p₊ + p₋)/2 = p, for p ≤ ½. Here p₊ and p₋ are
// P(S > t) for equal and opposite labels, and shift is dμ².
func level(d, shift, p float64) (float64, error) {
	if p == 0.5 {
		return 0, nil
	}

	// S is sub-exponential with variance d + 2dμ²: its tail at limit is below minP.
	limit := shift + 64*math.Sqrt(d+2*shift) + 2048

	var err error
	t := bisect(0, limit, func(t float64) bool {
		if err != nil {
			return false
		}
		var same, other tails
		same, other, err = pairTails(d, shift, t)
		if p > 0.25 { // p₊ may be too close to 1 to resolve t
			return same.below-other.above < 1-2*p
		}
		return same.above+other.above > 2*p
	})
	return t, err
}

// pairTails returns the tails of S at t ≥ 0 for equal and for opposite labels.
func pairTails(d, shift, t float64) (same, other tails, err error) {
	same, err = product{d: d, shift: shift, sign: 1}.tails(t)
	if err != nil || shift == 0 {
		return same, same, err
	}
	other, err = product{d: d, shift: shift, sign: -1}.tails(t)
	return same, other, err
}
