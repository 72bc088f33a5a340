package analysis

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/pkg/linalg"
)

const (
	// The Lanczos steps for one Hessian, and for all of them.
	hessianSteps, allHessianSteps = 8192, 4 * 8192

	// hessianLipschitz is K = 2√2·max k, where the largest degree is 1, with room for
	// the rounding of that degree. A move of length d changes each cos(θ_i − θ_j) by
	// at most √2·d, and so the Hessian by at most √2·d·‖L‖.
	hessianLipschitz = 2 * math.Sqrt2 * (1 + 1e-6)
)

// StableState proves that a strict local minimum of the energy, with unequal phases,
// lies next to the end of a trial. The starts that it attracts have positive
// measure. By Kantorovich's theorem, Speed < Curvature²/(2·Lipschitz) puts such a
// minimum within Radius, and Radius < Separation makes its phases unequal.
type StableState struct {
	Trial int // a column of [Synchrony.Phases]

	Speed      float64 // at least the length of the velocity, which is the energy's gradient
	Curvature  float64 // at most the Hessian's lowest eigenvalue on the complement of 1
	Lipschitz  float64 // at least the rate at which the Hessian changes
	Radius     float64 // 2·Speed/Curvature
	Separation float64 // at most the distance to every state with equal phases
}

// energyHessian is the Laplacian with weights A_ij·cos(θ_i − θ_j). Since that cosine
// is cos θ_i·cos θ_j + sin θ_i·sin θ_j, two products with A apply it.
type energyHessian struct{ cos, sin, diagonal linalg.Block }

// Apply implements [linalg.Operator].
func (h energyHessian) Apply(s *linalg.Space, dst, x linalg.Block) error {
	scaled, image := s.New(x.Width), s.New(x.Width)
	defer s.Free(scaled, image)
	s.ScaleRows(dst, h.diagonal, x)
	for _, factor := range []linalg.Block{h.cos, h.sin} {
		s.ScaleRows(scaled, factor, x)
		s.Scale(scaled, -1, scaled)
		s.Product(image, scaled)
		s.AddScaledRows(dst, factor, image)
	}
	return nil
}

// stableStateNear looks for a witness next to one column of phases, and returns nil
// if it proves none. It takes nothing from the integrator but that point.
func (o *oscillators) stableStateNear(phases linalg.Block, column int) (*StableState, error) {
	if o.stop != linalg.Converged || o.witnessSteps >= allHessianSteps {
		return nil, nil
	}
	s, f := o.space, o.newField(1)
	defer f.free()
	pick := mat.NewDense(phases.Width, 1, nil)
	pick.Set(column, 0, 1)
	s.Mul(linalg.Tall{f.sin}, linalg.Tall{phases}, pick)
	f.evaluate(f.sin)
	// The diagonal is Σ_j A_ij cos(θ_i − θ_j).
	h := energyHessian{cos: f.cos, sin: f.sin, diagonal: s.New(1)}
	defer s.Free(h.diagonal)
	s.Entrywise(h.diagonal, 1, f.cos, f.pullCos, 1, f.sin, f.pullSin)
	states, err := f.observe()
	if err != nil {
		return nil, err
	}
	speed := states[0].speed*(1+o.noise) + o.speedNoise

	// For every ψ, Σ(θ_i − ψ)² ≥ 2Σ(1 − cos(θ_i − ψ)) ≥ 2n(1 − r), with r the order.
	separation := math.Sqrt(2 * o.n * max(0, 1-states[0].order-2*o.noise))

	// The least λ with g < λ²/(2K) and 2g/λ < separation. A positive Hessian alone
	// proves nothing: a long path that is still settling has one.
	level := 1.001 * max(math.Sqrt(2*hessianLipschitz*speed), 2*speed/separation)
	if level >= o.softness {
		return nil, nil
	}
	lifted := linalg.Lifted{Inner: linalg.Multiple{Inner: h, Factor: 1 / o.unit}, Z: o.ones, Height: 2 / o.n}
	proof, err := o.prove(lifted, linalg.Claim{
		// The noise is that of two products, and of the cosines and sines.
		Level: level, Norm: liftedNorm, Noise: 3 * o.noise * o.magnitude, MaxSteps: hessianSteps, Sharpen: 1,
	})
	if o.witnessSteps += proof.Steps; err != nil || proof.Verdict != linalg.Proven {
		return nil, err
	}
	return &StableState{
		Speed: speed * o.unit, Curvature: proof.Lower * o.unit, Lipschitz: hessianLipschitz * o.unit,
		Radius: 2 * speed / proof.Lower, Separation: separation,
	}, nil
}
