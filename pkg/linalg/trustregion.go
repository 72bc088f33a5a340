package linalg

import (
	"math"
	"slices"
)

// The factor Y moves on a product of spheres to minimize −½⟨C,YYᵀ⟩. With the slack
// S at Y, the gradient is SY, and the Hessian takes a tangent d to the tangent part
// of Sd. Row i is measured with a weight near S_ii, which is Jacobi's
// preconditioner.

const (
	// curvatureSums is the number of inner products that OpCurvature returns.
	curvatureSums = 4

	// tinyMetric keeps the metric of an empty row positive.
	tinyMetric = 0x1p-960
)

// trustRegion is the state that lasts from one descent to the next.
type trustRegion struct {
	radius float64 // as a root mean square over rows, or 0 to start afresh
}

// newton holds the blocks of a descent at one rank.
type newton struct {
	step, residual, direction, image Tall

	metric, own, cross Block // m; y/m; −Factor/m
}

func (p *sdp) newNewton() *newton {
	s, rank := p.space, p.point.Columns()
	return &newton{
		step: s.NewTall(rank), residual: s.NewTall(rank), direction: s.NewTall(rank), image: s.NewTall(rank),
		metric: s.New(1), own: s.New(1), cross: s.New(1),
	}
}

func (n *newton) free(s *Space) {
	s.Free(slices.Concat(n.step, n.residual, n.direction, n.image, Tall{n.metric, n.own, n.cross})...)
}

// descend takes trust-region steps until the gradient's relative length is at most
// level, rounding error stops it, or the run must stop. It returns that length.
func (p *sdp) descend(level float64) (float64, error) {
	if err := p.shrink(); err != nil {
		return 0, err
	}
	n := p.newNewton()
	defer n.free(p.space)
	if p.radius == 0 {
		p.radius = 0.25
	}
	for idle, moved := 0, false; ; {
		gradient, err := p.linearize(n, moved)
		if err != nil || gradient <= max(level, gradientFloor) || idle >= 10 || p.stop != "" {
			return gradient, err
		}
		promised, reached, err := p.truncatedCG(n, gradient, level)
		if err != nil {
			return 0, err
		}

		// Near the optimum both gains are rounding error, and the step is taken.
		noise := 8 * epsilon * p.total
		least := 0.1*promised - noise
		gain, err := p.attempt(n.step, n.image, least)
		if err != nil {
			return 0, err
		}
		switch ratio := (gain + noise) / (promised + noise); {
		case ratio < 0.25:
			p.radius = reached / 4
		case ratio > 0.75 && reached >= p.radius:
			p.radius = min(2*p.radius, 1)
		}
		if idle++; promised > noise {
			idle = 0
		}
		if moved = gain >= least; moved {
			p.point, n.step = n.step, p.point
		}
		if moved && p.opts.Certify {
			if err := p.tryLabels(); err != nil || p.stop != "" {
				return 0, err
			}
		}
	}
}

// attempt turns step into the point that it leads to, with its product in image,
// and returns the objective's gain there. If that is at least least, it adopts the
// multipliers, and the caller must adopt the point.
func (p *sdp) attempt(step, image Tall, least float64) (float64, error) {
	s := p.space
	for i, b := range step {
		s.Axpby(b, 1, p.point[i], 1, b)
	}
	normalizeRows(s, step)
	y, change := s.New(1), s.New(1)
	defer func() { s.Free(y, change) }()
	if err := p.multipliers(y, image, step); err != nil {
		return 0, err
	}
	s.Axpby(change, 1, y, -1, p.y)
	sum, gain := s.QueueColumnSums(y), s.QueueColumnSums(change)
	if err := s.Flush(); err != nil {
		return 0, err
	}
	if gain.Values[0] >= least {
		p.y, y, p.sum = y, p.y, sum.Values[0]
	}
	return gain.Values[0], nil
}

// linearize sets the metric, and the residual to the gradient, and returns its
// length as a root mean square over rows. known says that n.image is Cost·Y.
func (p *sdp) linearize(n *newton, known bool) (float64, error) {
	s := p.space
	for i, b := range p.point {
		if known {
			break
		}
		if err := p.Cost.Apply(s, n.image[i], b); err != nil {
			return 0, err
		}
	}
	// m = |y| + a share of the weight, since y alone may vanish.
	s.Sign(n.metric, p.y, 1)
	s.ScaleRows(n.metric, n.metric, p.y)
	s.Axpby(n.metric, 1, n.metric, 0.1, p.Weights)
	s.InverseSqrt(n.cross, n.metric, tinyMetric)
	s.ScaleRows(n.cross, n.cross, n.cross)
	s.ScaleRows(n.own, n.cross, p.y)
	s.Scale(n.cross, -p.Factor, n.cross)

	// With no direction the Hessian's last stage leaves the gradient. A second
	// pass removes the rounding error that points out of the tangent space.
	for i := range p.point {
		s.Scale(n.step[i], 0, n.step[i])
	}
	minus := s.New(1)
	defer s.Free(minus)
	s.AddToRows(minus, []float64{-1})
	p.curvature(n.image, n.step, n.step, n.own, n.cross, n.metric)
	sums := p.curvature(n.image, n.step, n.step, n.own, minus, n.metric)
	for i := range p.point {
		s.Scale(n.residual[i], -1, n.image[i])
	}
	n.direction, n.image = n.image, n.direction
	if err := s.Flush(); err != nil {
		return 0, err
	}
	square := sums.Values[2] / p.total
	if math.IsNaN(square) || math.IsInf(square, 0) {
		return 0, ErrNotFinite
	}
	return math.Sqrt(square), nil
}

// curvature sets each row of h to own·d + cross·(h − ⟨h,Y⟩Y), and queues the inner
// products ⟨h,d⟩, ⟨h,r⟩, ⟨h,h⟩ and ⟨r,r⟩ with the rows weighted by metric.
func (p *sdp) curvature(h, d, r Tall, own, cross, metric Block) *Pending {
	return p.space.later(Op{Kind: OpCurvature, Left: h, Right: slices.Concat(d, p.point, r, Tall{own, cross, metric})})
}

// advance adds alpha·direction to the step and alpha·image to the residual, and then
// sets direction = beta·direction − residual.
func (n *newton) advance(s *Space, alpha, beta float64) {
	for i := range n.step {
		s.push(Op{
			Kind: OpAdvance, Left: Tall{n.step[i], n.residual[i], n.direction[i]}, Right: n.image[i : i+1],
			Floats: []float64{alpha, beta},
		})
	}
}

// truncatedCG minimizes the quadratic model inside the trust region, by Steihaug's
// conjugate gradients. It returns the gain that the model promises for the
// objective, and the step's length. Inner products are divided by the total weight.
func (p *sdp) truncatedCG(n *newton, gradient, level float64) (promised, reached float64, err error) {
	s := p.space
	goal := max(gradient*0.1, level/2)
	shift := 0 * gradient
	s.AddToRows(n.own, []float64{shift})
	ss, sd, dd := 0.0, 0.0, gradient*gradient // of the step and the direction
	for {
		for i, b := range n.direction {
			if err := p.Cost.Apply(s, n.image[i], b); err != nil {
				return 0, 0, err
			}
		}
		sums := p.curvature(n.image, n.direction, n.residual, n.own, n.cross, n.metric)
		if err := s.Flush(); err != nil {
			return 0, 0, err
		}
		hd, hr, hh, rr := sums.Values[0]/p.total, sums.Values[1]/p.total, sums.Values[2]/p.total, sums.Values[3]/p.total
		halt := p.tick()

		alpha := rr / hd
		further := ss + alpha*(2*sd+alpha*dd)
		if !(hd > 0 && further < p.radius*p.radius) {
			// ‖step + alpha·direction‖ = radius
			alpha = (math.Sqrt(sd*sd+dd*(p.radius*p.radius-ss)) - sd) / dd
			n.advance(s, alpha, 0)
			return (promised + alpha*(2*rr-alpha*hd) + shift*p.radius*p.radius) * p.total, p.radius, nil
		}
		// The next residual's length follows from this one's, which saves a
		// reduction. It is measured again in the next step, so errors do not add up.
		next := max(0, rr+alpha*(2*hr+alpha*hh))
		beta := next / rr
		n.advance(s, alpha, beta)
		promised += alpha * rr
		ss, sd, dd = further, beta*(sd+alpha*dd), next+beta*beta*dd
		if halt || next <= goal*goal {
			return (promised + shift*ss) * p.total, math.Sqrt(ss), nil
		}
	}
}
