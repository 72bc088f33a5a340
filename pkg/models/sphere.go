package models

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

func sphereThresholds(d, p float64) Thresholds {
	a := (d - 1) / 2

	// The unknown is r = τ²/(1−τ²), from which both τ² and 1−τ² follow without
	// cancellation.
	r := bisect(0, math.MaxFloat64, func(r float64) bool {
		if p > 0.25 { // 1 − 2p = I_{τ²}(½, (d−1)/2)
			return mathext.RegIncBeta(0.5, a, r/(1+r)) < 1-2*p
		}
		return mathext.RegIncBeta(a, 0.5, 1/(1+r)) > 2*p // 2p = I_{1−τ²}((d−1)/2, ½)
	})
	tau := math.Sqrt(r / (1 + r))

	// λ₁ = c_d/(d−1) · (1−τ²)^{(d−1)/2} with c_d = 1/B((d−1)/2, ½), and λ₂ = τλ₁.
	signal := math.Exp(-a*math.Log1p(r)-mathext.Lbeta(a, 0.5)) / (d - 1)
	return Thresholds{Threshold: tau, Dot: tau, Signal: signal, Second: tau * signal}
}
