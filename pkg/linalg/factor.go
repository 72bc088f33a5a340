package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// An axis of the factor is dead below this share of the longest one's
	// squared length.
	deadShare = 1e-6

	// escapeTries bounds the search for the length of new columns.
	escapeTries = 12
)

// normalizeRows scales each row of x to length 1.
func normalizeRows(s *Space, x Tall) {
	lengths := s.New(1)
	defer s.Free(lengths)
	for _, b := range x {
		s.AddRowDots(lengths, b, b)
	}
	s.InverseSqrt(lengths, lengths, 0)
	for _, b := range x {
		s.ScaleRows(b, lengths, b)
	}
}

// axes are the right singular vectors of a factor, with the squares of its
// singular values, ascending.
type axes struct {
	squares []float64
	vectors *mat.Dense
}

// principalAxes decomposes the rows of a factor that have weight. The others are
// still at their random start.
func principalAxes(s *Space, point Tall, weights Block) (axes, error) {
	rank := point.Columns()
	gram, active, left := mat.NewDense(rank, rank, nil), s.New(1), 0
	defer s.Free(active)
	s.Sign(active, weights, 0)
	for i, b := range point {
		masked := s.New(b.Width)
		s.ScaleRows(masked, active, b)
		panel, err := s.Gram(point[:i+1], Tall{masked})
		if err != nil {
			return axes{}, err
		}
		s.Free(masked)
		view(gram, 0, left+b.Width, left, left+b.Width).Copy(panel)
		left += b.Width
	}
	squares, vectors, err := eigenSym(s.ctx, gram)
	return axes{squares, vectors}, err
}

// rank returns the number of axes that are not dead.
func (a axes) rank() int {
	level := deadShare * a.squares[len(a.squares)-1]
	if first := slices.IndexFunc(a.squares, func(square float64) bool { return square > level }); first >= 0 {
		return len(a.squares) - first
	}
	return 0
}

// leading returns the longest count axes.
func (a axes) leading(count int) *mat.Dense {
	all := len(a.squares)
	return view(a.vectors, 0, all, all-count, all)
}

// LeadingSigns returns a new single column of ±1: the signs of the top left
// singular vector of those rows of a factor whose weight is not 0.
func LeadingSigns(s *Space, point Tall, weights Block) (Block, error) {
	shape, err := principalAxes(s, point, weights)
	if err != nil {
		return Block{}, err
	}
	x := s.New(1)
	s.Mul(Tall{x}, point, shape.leading(1))
	s.Sign(x, x, 1)
	return x, nil
}

// escape leaves a saddle along the Ritz block of a test that found the eigenvalue
// −depth. It frees the test, and returns the next level for the gradient.
func (p *sdp) escape(test *prover, depth, gradient float64) (float64, error) {
	s := p.space
	shape, err := principalAxes(s, p.point, p.Weights)
	if err != nil {
		return 0, err
	}
	full := p.point.Columns() >= p.opts.maxRank(s.Rows())
	if full && shape.rank() == p.point.Columns() {
		test.free()
		p.stop = RankLimit
		return 0, nil
	}
	fresh, err := test.ritzBlock(p.tick)
	if err != nil {
		return 0, err
	}
	test.free()
	defer s.Free(fresh)
	s.ScaleRows(fresh, p.scale, fresh)

	// Dead columns are used again, if there are enough of them or no more room.
	// Otherwise the new directions get a block of their own.
	into := identity(BlockWidth)
	if dead := p.point.Columns() - shape.rank(); full || dead >= BlockWidth/2 {
		s.Mul(p.point, p.point, shape.vectors)
		for j := dead; j < BlockWidth; j++ {
			into.Set(j, j, 0)
		}
	} else {
		p.point = slices.Insert(p.point, 0, s.New(BlockWidth))
	}

	// Columns of weighted length t gain t²·depth, less a term in t⁴.
	trial, image := s.NewTall(p.point.Columns()), s.NewTall(p.point.Columns())
	defer func() { s.Free(append(trial, image...)...) }()
	length := math.Sqrt(p.total) / 2
	for range escapeTries {
		s.Mul(trial[:1], Tall{fresh}, into)
		s.Scale(trial[0], length, trial[0])
		for _, b := range trial[1:] {
			s.Scale(b, 0, b)
		}
		gain, err := p.attempt(trial, image, length*length*depth/8)
		if err != nil {
			return 0, err
		}
		if gain >= length*length*depth/8 {
			p.point, trial = trial, p.point
			p.radius = 0
			return depth / 100, nil
		}
		if p.tick() {
			break
		}
		length /= 3
	}
	if gradient <= gradientFloor && p.stop == "" {
		p.stop = Rounding
	}
	return gradient / 10, nil
}

// shrink drops blocks of dead columns, but keeps one dead column: a second-order
// critical point that has one is optimal.
func (p *sdp) shrink() error {
	if len(p.point) == 1 {
		return nil
	}
	s := p.space
	shape, err := principalAxes(s, p.point, p.Weights)
	keep := (shape.rank()/BlockWidth + 1) * BlockWidth
	if err != nil || keep >= p.point.Columns() {
		return err
	}
	p.point = s.replace(p.point, shape.leading(keep))
	normalizeRows(s, p.point)
	s.Free(p.y)
	p.y, p.sum, err = p.evaluate(p.point)
	return err
}
