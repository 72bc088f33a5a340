package models

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// Given their lengths ρ and ρ′, two rows of the Gaussian model are joined like
// points of the sphere model with τ = t/(ρρ′). So the sphere's prediction
// θ + v/θ carries over, with θ and v as matrices over classes of lengths. Long rows
// have more of both signal and noise, and the top eigenvectors lean on them: at
// d = 64 and p = 0.01, θ = nβ would predict a tenth too little.

const (
	lengthClasses   = 32
	resolventRounds = 64
	powerRounds     = 24
)

// radial holds what a row of one class receives from all the rows of another.
type radial struct {
	signal [lengthClasses][lengthClasses]float64 // θ
	noise  [lengthClasses][lengthClasses]float64 // v
}

// newRadial divides the lengths that occur among n rows into classes. It needs
// d ≥ 2 and the threshold t on the plain dot product.
func newRadial(n, d, t float64) *radial {
	// The density of y = log ρ is proportional to exp(d·(y − (e²ʸ − 1)/2)), and
	// lengths at which that is below 1/n are absent.
	logDensity := func(y float64) float64 { return d * (y - math.Expm1(2*y)/2) }
	reach := func(side float64) float64 {
		return side * bisect(0, 64, func(y float64) bool { return logDensity(side*y) > -math.Log(n) })
	}
	var logs, counts [lengthClasses]float64
	for i, y := range floats.Span(logs[:], reach(-1), reach(1)) {
		counts[i] = math.Exp(logDensity(y))
	}
	total := 0.0
	for _, count := range counts {
		total += count
	}

	r, a := &radial{}, (d-1)/2
	for i := range logs {
		for j := range logs {
			if tau := t * math.Exp(-logs[i]-logs[j]); tau < 1 {
				p := mathext.RegIncBeta(a, 0.5, 1-tau*tau) / 2
				lambda := math.Exp(a*math.Log1p(-tau*tau)-mathext.Lbeta(a, 0.5)) / (d - 1)
				rows := n * counts[j] / total
				r.signal[i][j], r.noise[i][j] = rows*lambda, rows*max(0, p*(1-p)-d*lambda*lambda)
			}
		}
	}
	return r
}

// resolvent solves g = 1/(level − v·g) for the noise's diagonal resolvent. It fails
// at a level inside the bulk.
func (r *radial) resolvent(level float64) (g [lengthClasses]float64, outside bool) {
	for range resolventRounds {
		for i := range g {
			gap := level
			for j, v := range &r.noise[i] {
				gap -= v * g[j]
			}
			if gap <= 0 {
				return g, false
			}
			g[i] = 1 / gap
		}
	}
	return g, true
}

// gain returns the top eigenvalue of Diag(g)·θ, which is 1 at the signal's level.
func (r *radial) gain(g [lengthClasses]float64) (gain float64) {
	x := g
	for range powerRounds {
		var image [lengthClasses]float64
		for i := range image {
			for j, theta := range &r.signal[i] {
				image[i] += g[i] * theta * x[j]
			}
		}
		if gain = floats.Max(image[:]); gain == 0 {
			return 0
		}
		for i, v := range image {
			x[i] = v / gain
		}
	}
	return gain
}

// spectrum predicts the end of the bulk and the signal's eigenvalue, which is 0 if
// the bulk swallows it. Both are below limit.
func (r *radial) spectrum(limit float64) (edge, top float64) {
	edge = bisect(0, limit, func(level float64) bool {
		_, outside := r.resolvent(level)
		return !outside
	})
	below := func(level float64) bool {
		g, _ := r.resolvent(level)
		return r.gain(g) > 1
	}
	if !below(edge) {
		return edge, 0
	}
	return edge, bisect(edge, 2*limit, below)
}
