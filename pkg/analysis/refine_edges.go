package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/portable"
	"github.com/geospec/geospec/pkg/linalg"
)

// An edge says that the true dot product of its ends reaches the threshold t. If
// the estimated one, s, is off by noise of size σ, the edge has likelihood
// Φ((s − t)/σ). Each round turns every row by a Newton step on the sum of the
// logarithms, with its neighbours held still.
const (
	fitRounds = 6

	// The latent rows are centred and isotropic only to about 1/√n, which in a dense
	// graph is more than the edges leave unknown. So the last rounds follow the edges
	// alone. More of them would let the rows drift, since edgeForce assumes isotropy.
	freeRounds = 2

	// From this edge probability up, the edges hold the rows firmly enough to drop that
	// assumption, and to follow them for longer. In a sparse graph that diverges.
	denseFrom       = 0.25
	denseFreeRounds = 4

	// Both ends of an edge move at once, so a full step overshoots.
	fitStep = 0.65

	// σ starts at this multiple of the shortfall that the edges show, and shrinks as
	// the rows improve. Measured afresh it would collapse, since the rows are being
	// fitted to those same edges.
	firstNoise = 1.25
	noiseDecay = 0.9

	// The curvature, in units of 1/σ, that holds a row whose edges are all slack.
	slackCurvature = 1e-3
)

// worthFitting reports whether the edges fix a row well enough. With more
// coordinates than this, the fit follows its own errors and does harm.
func (r *refinement) worthFitting() bool {
	d, n := float64(r.model.D), float64(r.model.N)
	return d > 1 && d <= 2*n*r.model.P && d <= n/10
}

// fitEdges turns the rows towards the neighbours that seem too far away.
func (r *refinement) fitEdges(progress func(share float64)) error {
	if !r.worthFitting() {
		return nil
	}
	s := r.space
	pull := s.NewPull(r.model.D)
	defer s.Free(pull.Blocks()...)

	// The force max(0, t − s) counts the edges that fall short, and sums their squares.
	s.Pull(pull, r.points, linalg.Curve{Start: r.thresholds.Dot - 1, Density: 1, Values: []float64{1, 0, 0}})
	count, squares := s.QueueColumnSums(pull.Slopes), s.QueueColumnSums(pull.Squares)
	if err := s.Flush(); err != nil || squares.Values[0] == 0 {
		return err
	}
	sigma := firstNoise * math.Sqrt(squares.Values[0]/count.Values[0])
	dense, firstFree := r.model.P >= denseFrom, fitRounds-freeRounds
	if dense {
		firstFree = fitRounds - denseFreeRounds
	}
	for round := range fitRounds {
		if progress != nil {
			progress(float64(1+round) / (1 + fitRounds))
		}
		force, c0, slope := r.edgeForce(sigma)
		s.Pull(pull, r.points, force)
		if dense && round > firstFree {
			if err := r.cancelLine(pull.Force, c0, slope); err != nil {
				return err
			}
		}
		r.turn(pull, sigma)
		if round >= firstFree {
			r.setLengths()
		} else if err := r.makeIsotropic(); err != nil {
			return err
		}
		sigma *= noiseDecay
	}
	return nil
}

// edgeForce returns f(s) = φ(z)/Φ(z) + c₀ + c₁x, with z = (s − t)/σ and x = s√d,
// and the line's intercept and slope in s.
//
// The first term is the slope of an edge's log-likelihood. The line stands for the
// pairs that are not edges, which are too many to visit and which matter in a dense
// graph. Summed over all pairs, a line's pull on isotropic points is radial, so it
// may be added at no cost. The one that leaves the least variance solves
// E[(1 − Φ(z))(c₀ + c₁x)·b] = E[φ(z)·b] for b = 1 and b = x, with x standard normal.
func (r *refinement) edgeForce(sigma float64) (f linalg.Curve, intercept, slope float64) {
	const reach, knots = 8, 513 // in units of σ; beyond that f is straight
	t, root := r.thresholds.Dot, math.Sqrt(float64(r.model.D))
	spread := math.Sqrt(1 + sigma*root*sigma*root) // of x with its noise
	h := t * root / spread
	density, miss := portable.NormalDensity(h)/spread, portable.NormalTail(-h)

	// The equations are symmetric, and their right side is σ√d·density·(1, h/spread).
	corner := miss - density*h/spread
	scale := sigma * root * density / (miss*corner - density*density)
	c0, c1 := scale*(corner+density*h/spread), scale*(density+miss*h/spread)
	return linalg.NewCurve(t-reach*sigma, t+reach*sigma, knots, func(dot float64) float64 {
		return portable.NormalHazard((t-dot)/sigma) + c0 + c1*root*dot
	}), c0, c1 * root
}

// cancelLine takes from the force the part of a line's pull over all pairs that comes
// from the rows' mean and anisotropy, and so is not radial.
func (r *refinement) cancelLine(force linalg.Tall, intercept, slope float64) error {
	s := r.space
	squares := s.QueueDot(r.points, r.points)
	for i, b := range r.points {
		sums := s.QueueColumnSums(b)
		panel, err := s.Gram(r.points, linalg.Tall{b})
		if err != nil {
			return err
		}
		floats.Scale(-intercept, sums.Values)
		s.AddToRows(force[i], sums.Values)
		s.MulAdd(force[i:i+1], -slope, r.points, panel)
		s.Axpby(force[i], slope*squares.Values[0]/float64(r.model.D), b, 1, force[i])
	}
	return nil
}

// turn takes the Newton step on each row's sphere, up to the row's length. With g the
// force and a = ⟨g,y⟩, the gradient is ‖y‖²g − a·y and the mean curvature over the
// tangent directions is c = a + bend/(d − 1). So the step leads along
// (c − step·a)·y + step·‖y‖²·g.
func (r *refinement) turn(pull linalg.Pull, sigma float64) {
	s := r.space
	keep, push := rowDots(s, pull.Force, r.points), rowDots(s, r.points, r.points)
	defer s.Free(keep, push)
	s.Axpby(keep, 1/float64(r.model.D-1), pull.Bend, 1-fitStep, keep)
	s.AddToRows(keep, []float64{slackCurvature / sigma})
	s.Scale(push, fitStep, push)
	for i, b := range r.points {
		s.ScaleRows(b, keep, b)
		s.AddScaledRows(b, push, pull.Force[i])
	}
}
