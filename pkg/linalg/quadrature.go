package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/portable"
)

const (
	// The nodes of m Lanczos steps lie at most about π/2m of the spectrum's range
	// apart. Curves that are 1/m of the range wide blur them into a ripple of
	// about 10⁻³.
	densitySteps = 128

	densityPoints = 512
	densityMargin = 5 // in bandwidths, on each side of the spectrum

	// The estimate's variance falls with probes times rows, so a small graph gets
	// more probes.
	probeRows  = 1 << 18
	mostProbes = 256

	// A Lanczos vector this much shorter than the operator's norm is rounding error.
	exhausted = 1e-12
)

// Density estimates the distribution of an operator's eigenvalues, each blurred
// into a normal curve.
type Density struct {
	Points    []float64 // ascending and evenly spaced
	Values    []float64 // at each point; they integrate to 1
	Bandwidth float64   // the curves' standard deviation
	Probes    int
	Steps     int
}

// node is a point of a quadrature rule.
type node struct{ at, weight float64 }

// SpectralDensity estimates op's density by stochastic Lanczos quadrature. For a
// random sign vector z, zᵀf(B)z has mean tr f(B), and Lanczos from z gives the Gauss
// rule for it. terms is as in [EigenOptions]. progress, if not nil, is told the
// share of the work done. It holds fewer columns than [Eigen].
func SpectralDensity(s *Space, op Operator, terms float64, progress func(share float64)) (*Density, error) {
	unit, err := operatorUnit(s, op)
	if err != nil {
		return nil, err
	}
	if unit != 1 {
		op, terms = Multiple{Inner: op, Factor: 1 / unit}, terms/unit
	}
	blocks := min(probeRows/s.Rows(), mostProbes-1)/BlockWidth + 1
	var nodes []node
	for block := range blocks {
		runs, err := probe(s, op, terms, func(step int) {
			if progress != nil {
				progress(float64(block*densitySteps+step) / float64(blocks*densitySteps))
			}
		})
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			rule, err := gaussRule(run.alpha, run.beta)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, rule...)
		}
	}
	d := &Density{Probes: blocks * BlockWidth, Steps: densitySteps}
	d.blur(nodes, terms, unit)
	return d, nil
}

// probe runs a separate Lanczos recurrence in each column of one block. A Gauss
// rule stays accurate as the vectors lose orthogonality, so none are kept.
func probe(s *Space, op Operator, norm float64, progress func(step int)) (runs [BlockWidth]recurrence, err error) {
	before, v, w := s.New(BlockWidth), s.New(BlockWidth), s.New(BlockWidth)
	defer s.Free(before, v, w)
	s.Random(v)
	s.Sign(v, v, 1)
	s.Scale(v, 1/math.Sqrt(float64(s.Rows())), v)

	alpha, beta, stretch := mat.NewDiagDense(BlockWidth, nil), mat.NewDiagDense(BlockWidth, nil), mat.NewDiagDense(BlockWidth, nil)
	for step, live := 0, BlockWidth; step < densitySteps && live > 0; step++ {
		progress(step)
		if err := op.Apply(s, w, v); err != nil {
			return runs, err
		}
		s.MulAdd(Tall{w}, -1, Tall{before}, beta)
		dots, err := s.Gram(Tall{v}, Tall{w})
		if err != nil {
			return runs, err
		}
		alpha.DiagFrom(dots)
		s.MulAdd(Tall{w}, -1, Tall{v}, alpha)
		squares, err := s.Gram(Tall{w}, Tall{w})
		if err != nil {
			return runs, err
		}
		for j := range runs {
			// A run that has spanned an invariant subspace is exact, and its column stays 0.
			if step > 0 && beta.At(j, j) == 0 {
				continue
			}
			length, inverse := math.Sqrt(squares.At(j, j)), 0.0
			if norm = max(norm, length, math.Abs(alpha.At(j, j))); length > exhausted*norm {
				inverse = 1 / length
			} else {
				length, live = 0, live-1
			}
			runs[j].alpha, runs[j].beta = append(runs[j].alpha, alpha.At(j, j)), append(runs[j].beta, length)
			beta.SetDiag(j, length)
			stretch.SetDiag(j, inverse)
		}
		s.Mul(Tall{w}, Tall{w}, stretch)
		before, v, w = v, w, before
	}
	return runs, nil
}

// gaussRule returns the eigenvalues of a tridiagonal matrix, weighted by the squares
// of their eigenvectors' first entries (Golub and Welsch). It overwrites the
// matrix. Shifted QR steps that carry only that first row take quadratic time,
// where a library's solver, which carries every row, takes cubic.
func gaussRule(diagonal, off []float64) ([]node, error) {
	const mostSweeps = 60 // for one eigenvalue; two or three are usual
	top := make([]float64, len(diagonal))
	top[0] = 1
	split := func(i int) bool { return math.Abs(off[i]) <= epsilon*(math.Abs(diagonal[i])+math.Abs(diagonal[i+1])) }
	for last, sweeps := len(diagonal)-1, 0; last > 0; sweeps++ {
		if split(last - 1) {
			last, sweeps = last-1, 0
			continue
		}
		if sweeps > mostSweeps {
			return nil, errors.New("a quadrature rule did not converge")
		}
		first := last - 1
		for first > 0 && !split(first-1) {
			first--
		}

		// Wilkinson's shift starts a bulge, which rotations chase down the diagonal.
		half, corner := (diagonal[last-1]-diagonal[last])/2, off[last-1]
		shift := diagonal[last] - corner*corner/(half+math.Copysign(math.Hypot(half, corner), half))
		x, bulge := diagonal[first]-shift, off[first]
		for i := first; i < last && bulge != 0; i++ {
			length := math.Hypot(x, bulge)
			c, s := x/length, bulge/length
			if i > first {
				off[i-1] = length
			}
			moved := (diagonal[i+1]-diagonal[i])*s + 2*c*off[i]
			diagonal[i], diagonal[i+1], off[i] = diagonal[i]+s*moved, diagonal[i+1]-s*moved, c*moved-off[i]
			top[i], top[i+1] = c*top[i]+s*top[i+1], c*top[i+1]-s*top[i]
			if i+1 < last {
				x, bulge, off[i+1] = off[i], s*off[i+1], c*off[i+1]
			}
		}
	}
	rule := make([]node, len(diagonal))
	for i, at := range diagonal {
		rule[i] = node{at, top[i] * top[i]}
	}
	return rule, nil
}

// blur sets the curve from the nodes of all the probes, which are in the given unit.
func (d *Density) blur(nodes []node, terms, unit float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, n := range nodes {
		low, high = min(low, n.at), max(high, n.at)
	}
	size, width := max(-low, high, terms), (high-low)/densitySteps
	if high-low <= 1e3*exhausted*size { // a multiple of the identity has no range to set the scale
		width = max(size, 1) / densitySteps
	}
	low, high = low-densityMargin*width, high+densityMargin*width
	step := (high - low) / (densityPoints - 1)

	d.Bandwidth, d.Points, d.Values = width*unit, make([]float64, densityPoints), make([]float64, densityPoints)
	for i := range d.Points {
		d.Points[i] = math.FMA(float64(i), step, low) * unit
	}
	for _, n := range nodes {
		centre, reach := int((n.at-low)/step), int(8*width/step)
		for i := max(0, centre-reach); i < min(densityPoints, centre+reach+1); i++ {
			height := portable.NormalDensity((math.FMA(float64(i), step, low) - n.at) / width)
			d.Values[i] += n.weight * height / (d.Bandwidth * float64(d.Probes))
		}
	}
}
