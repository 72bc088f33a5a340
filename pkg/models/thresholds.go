package models

import (
	"fmt"
	"math"

	"github.com/geospec/geospec/internal/fault"
)

// Thresholds holds the numbers that follow from a model's kind, d, p and μ.
// A field that does not apply to the kind is 0.
type Thresholds struct {
	// Threshold is τ for the sphere and the mixture, and u for the Gaussian model.
	Threshold float64
	// Dot is the threshold on the plain dot product of two latent rows:
	// Threshold for the sphere, and Threshold/√d for the others.
	Dot float64

	// Signal is the edge kernel's eigenvalue on linear functions, which has
	// multiplicity d: λ₁ for the sphere and β for the Gaussian model.
	Signal float64
	// Second is λ₂, the sphere kernel's eigenvalue on harmonics of degree 2.
	Second float64

	// PSame and POther are the mixture's edge probabilities between equal and
	// between opposite labels. Their mean is p.
	PSame, POther float64
}

const (
	// minP keeps the probabilities that decide a threshold clear of underflow.
	minP = 1e-280
	// maxSeparation bounds μ√d, the mixture's centre in standard deviations.
	// Beyond it float32 rows would be too coarse to have edge probability p.
	maxSeparation = 1e6
)

// Thresholds validates the model and computes its thresholds, to about ten
// digits, in milliseconds. It fails where it cannot reach that accuracy: for p
// below 10⁻²⁸⁰, and for a mixture with μ√d above 10⁶.
func (m Model) Thresholds() (Thresholds, error) {
	if err := m.validate(MaxTheoryVertices); err != nil {
		return Thresholds{}, err
	}
	if m.Kind == ErdosRenyi {
		return Thresholds{}, nil
	}
	if m.P < minP {
		return Thresholds{}, fault.Fieldf("p", "p is %g: a threshold can be computed only for p of at least %g", m.P, minP)
	}
	if maxMu := maxSeparation / math.Sqrt(float64(m.D)); m.Mu > maxMu {
		return Thresholds{}, fault.Fieldf("mu", "mu is %g: at d = %d a threshold can be computed only for mu up to %g", m.Mu, m.D, maxMu)
	}

	var (
		thresholds Thresholds
		err        error
	)
	switch d := float64(m.D); m.Kind {
	case Sphere:
		thresholds = sphereThresholds(d, m.P)
	case Gaussian:
		thresholds, err = gaussianThresholds(d, m.P)
	case Mixture:
		thresholds, err = mixtureThresholds(d, m.P, m.Mu)
	}
	if err != nil {
		return Thresholds{}, fmt.Errorf("computing the %s threshold for d = %d, p = %g, mu = %g: %w", m.Kind, m.D, m.P, m.Mu, err)
	}
	return thresholds, nil
}

// bisect returns the point of (lo, hi] at which before turns false, to the last
// bit. It needs 0 ≤ lo < hi, and does not evaluate before at either end.
func bisect(lo, hi float64, before func(float64) bool) float64 {
	// Non-negative floats are ordered like their bits, so 63 halvings of the
	// bits suffice whatever the answer's magnitude.
	a, b := math.Float64bits(lo), math.Float64bits(hi)
	for b-a > 1 {
		if mid := a + (b-a)/2; before(math.Float64frombits(mid)) {
			a = mid
		} else {
			b = mid
		}
	}
	return math.Float64frombits(b)
}
