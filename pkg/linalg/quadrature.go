package linalg

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/portable"
	"github.com/geospec/geospec/internal/small"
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

	// So many blocks of probes share each round trip to the backend.
	probeBlocks = 4

	// DensityColumns is the most columns that [SpectralDensity] holds at once, apart
	// from the operator's scratch.
	DensityColumns = 3 * probeBlocks * BlockWidth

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
// rule for it. terms is as in the options of package eigen. progress, if not nil, is told the
// share of the work done, and an error from it ends the work.
func SpectralDensity(s *Space, op Operator, terms float64, progress func(share float64) error) (*Density, error) {
	scaled := Rescaled{Inner: op}
	if err := scaled.Probe(s); err != nil {
		return nil, err
	}
	unit := scaled.Unit
	if unit != 1 {
		op, terms = Multiple{Inner: op, Factor: 1 / unit}, terms/unit
	}
	blocks := DensityProducts(s.Rows()) / densitySteps
	var nodes []node
	for done := 0; done < blocks; done += probeBlocks {
		together := min(probeBlocks, blocks-done)
		runs, err := probe(s, op, together, terms, func(step int) error {
			if progress == nil {
				return nil
			}
			return progress(float64(done*densitySteps+together*step) / float64(blocks*densitySteps))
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

// probe runs a separate Lanczos recurrence in each column of some blocks.
func probe(s *Space, op Operator, blocks int, norm float64, progress func(step int) error) (runs []recurrence, err error) {
	all := make([]*probes, blocks)
	for i := range all {
		all[i] = &probes{before: s.New(BlockWidth), u: s.New(BlockWidth), w: s.New(BlockWidth), norm: norm}
		s.Random(all[i].u)
		s.Sign(all[i].u, all[i].u, 1)
	}
	defer func() {
		for _, p := range all {
			s.Free(p.before, p.u, p.w)
		}
	}()
	for step, live := 0, slices.Clone(all); step < densitySteps && len(live) > 0; step++ {
		if err := progress(step); err != nil {
			return nil, err
		}
		for _, p := range live {
			if err := p.multiply(s, op); err != nil {
				return nil, err
			}
		}
		if err := s.Flush(); err != nil {
			return nil, err
		}
		live = slices.DeleteFunc(live, func(p *probes) bool { return !p.advance(s, step) })
	}
	for _, p := range all {
		runs = append(runs, p.runs[:]...)
	}
	return runs, nil
}

// probes is one block of recurrences. A Gauss rule stays accurate as the vectors lose
// orthogonality, so none are kept. The latest is multiplied before it is scaled to
// length 1, so that one round trip brings both coefficients of a step.
type probes struct {
	before, u, w  Block    // the last unit vector, the next one unscaled, and op·u
	squares, dots *Pending // uᵀu and uᵀw
	sums          *Pending // 1ᵀu, if w still lacks the term −centring·J·u
	centring      float64
	norm          float64
	runs          [BlockWidth]recurrence
	ended         [BlockWidth]bool
}

func (p *probes) multiply(s *Space, op Operator) error {
	if c, is := op.(Centered); is { // whose Apply would make the engines wait for each block's sums
		p.sums, p.centring = s.QueueColumnSums(p.u), c.P
		s.Product(p.w, p.u)
		s.Axpby(p.w, c.P, p.u, 1, p.w)
	} else if err := op.Apply(s, p.w, p.u); err != nil {
		return err
	}
	p.squares = s.QueueGram(Tall{p.u}, Tall{p.u})
	p.dots = s.QueueGram(Tall{p.u}, Tall{p.w})
	return nil
}

// advance records a step, queues the next vector, and reports whether any run goes on.
func (p *probes) advance(s *Space, step int) bool {
	if p.sums != nil {
		row := make([]float64, BlockWidth)
		for j, sum := range p.sums.Values {
			row[j] = -p.centring * sum
			p.dots.Values[j*(BlockWidth+1)] += float64(row[j] * sum)
		}
		s.AddToRows(p.w, row)
	}
	alpha, beta, stretch := mat.NewDiagDense(BlockWidth, nil), mat.NewDiagDense(BlockWidth, nil), mat.NewDiagDense(BlockWidth, nil)
	for j := range p.runs {
		run, diagonal := &p.runs[j], j*(BlockWidth+1)
		square := p.squares.Values[diagonal]
		length := math.Sqrt(square)
		if step > 0 && !p.ended[j] {
			// A run that has spanned an invariant subspace is exact, and its column stays 0.
			p.norm = max(p.norm, length)
			p.ended[j] = !(length > exhausted*p.norm)
			run.beta = append(run.beta, length)
		}
		if p.ended[j] {
			continue
		}
		quotient := p.dots.Values[diagonal] / square
		run.alpha, p.norm = append(run.alpha, quotient), max(p.norm, math.Abs(quotient))
		alpha.SetDiag(j, quotient)
		beta.SetDiag(j, length)
		stretch.SetDiag(j, 1/length)
	}
	s.Mul(Tall{p.u}, Tall{p.u}, stretch)
	s.Mul(Tall{p.w}, Tall{p.w}, stretch)
	s.MulAdd(Tall{p.w}, -1, Tall{p.before}, beta)
	s.MulAdd(Tall{p.w}, -1, Tall{p.u}, alpha)
	p.before, p.u, p.w = p.u, p.w, p.before
	return slices.Contains(p.ended[:], false)
}

// gaussRule returns the eigenvalues of a tridiagonal matrix, weighted by the squares
// of their eigenvectors' first entries (Golub and Welsch). It overwrites the
// matrix. Shifted QR steps that carry only that first row take quadratic time,
// where a library's solver, which carries every row, takes cubic.
func gaussRule(diagonal, off []float64) ([]node, error) {
	const mostSweeps = 60 // for one eigenvalue; two or three are usual
	top := make([]float64, len(diagonal))
	top[0] = 1
	split := func(i int) bool {
		return math.Abs(off[i]) <= small.Epsilon*(math.Abs(diagonal[i])+math.Abs(diagonal[i+1]))
	}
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
		width = cmp.Or(size, 1) / densitySteps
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

// DensityProducts returns how many blocks [SpectralDensity] multiplies on n rows.
func DensityProducts(n int) int {
	return (min(probeRows/n, mostProbes-1)/BlockWidth + 1) * densitySteps
}
