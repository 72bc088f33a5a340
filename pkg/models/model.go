package models

import (
	"math"

	"github.com/geospec/geospec/internal/fault"
)

// Kind names a model.
type Kind string

// The models, as the package documentation defines them.
const (
	Sphere   Kind = "sphere"
	Gaussian Kind = "gaussian"
	Mixture  Kind = "mixture"

	ErdosRenyi Kind = "erdos-renyi"
)

// Kinds lists them all.
var Kinds = []Kind{Sphere, Gaussian, Mixture, ErdosRenyi}

// The largest sizes of a model.
const (
	MaxVertices = 1 << 30
	MaxDim      = 1 << 16

	// MaxTheoryVertices applies where no graph is built.
	MaxTheoryVertices = 1e18
)

// Model determines one graph. Apart from Validate, Thresholds and Theory, its
// methods assume that it is valid.
type Model struct {
	Kind Kind
	N    int     // number of vertices
	D    int     // dimension of the latent rows; 0 for Erdős–Rényi, which has none
	P    float64 // probability that a pair is an edge
	Mu   float64 // distance of the mixture's centres from the origin; 0 for the other kinds
	Seed uint64
}

// Validate reports the first parameter that is outside the model's domain.
func (m Model) Validate() error { return m.validate(MaxVertices) }

func (m Model) validate(maxVertices int64) error {
	minDim, maxP := 1, 0.5
	switch m.Kind {
	case Sphere:
		minDim = 3
	case Gaussian:
	case Mixture, ErdosRenyi:
		maxP = 1
	default:
		return fault.Fieldf("kind", "model is %q: it must be %s, %s, %s or %s", m.Kind, Sphere, Gaussian, Mixture, ErdosRenyi)
	}

	switch {
	case m.N < 2 || int64(m.N) > maxVertices:
		return fault.Fieldf("n", "n is %d: it must be from 2 to %d", m.N, maxVertices)
	case m.Kind == ErdosRenyi && m.D != 0:
		return fault.Fieldf("d", "d is %d: the %s model has no latent rows, and takes no d", m.D, m.Kind)
	case m.Kind != ErdosRenyi && (m.D < minDim || m.D > MaxDim):
		return fault.Fieldf("d", "d is %d: the %s model needs d from %d to %d", m.D, m.Kind, minDim, MaxDim)
	case math.IsNaN(m.P) || m.P <= 0 || m.P >= maxP:
		return fault.Fieldf("p", "p is %g: the %s model needs 0 < p < %g (a mean degree above 0 and below %.10g)",
			m.P, m.Kind, maxP, maxP*float64(m.N-1))
	case m.Kind != Mixture && m.Mu != 0:
		return fault.Fieldf("mu", "mu is %g: only the %s model takes mu, not the %s model", m.Mu, Mixture, m.Kind)
	case math.IsNaN(m.Mu) || math.IsInf(m.Mu, 0) || m.Mu < 0:
		return fault.Fieldf("mu", "mu is %g: it must be finite and at least 0", m.Mu)
	}
	return nil
}
