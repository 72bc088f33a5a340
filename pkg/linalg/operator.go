package linalg

// Operator is a symmetric matrix, known by its action.
type Operator interface {
	// Apply sets dst to the matrix times x. The blocks are distinct and
	// equally wide.
	Apply(s *Space, dst, x Block) error
}

// Adjacency is the graph's matrix A.
type Adjacency struct{}

// Apply implements [Operator].
func (Adjacency) Apply(s *Space, dst, x Block) error {
	s.Product(dst, x)
	return nil
}

// Centered is A − P(J − I), where J is the matrix of ones.
type Centered struct{ P float64 }

// Apply implements [Operator].
func (c Centered) Apply(s *Space, dst, x Block) error {
	sums := s.QueueColumnSums(x)
	s.Product(dst, x)
	s.Axpby(dst, c.P, x, 1, dst)
	s.AddToRowsFrom(dst, -c.P, sums)
	return nil
}

// DoubleCentered is Π(A + PI)Π, where Π = I − J/n removes the mean.
type DoubleCentered struct{ P float64 }

// Apply implements [Operator].
func (c DoubleCentered) Apply(s *Space, dst, x Block) error {
	centered := s.New(x.Width)
	defer s.Free(centered)
	s.Scale(centered, 1, x)
	RemoveMeans(s, centered)
	s.Product(dst, centered)
	s.Axpby(dst, c.P, centered, 1, dst)
	RemoveMeans(s, dst)
	return nil
}

// RemoveMeans subtracts from each column its mean.
func RemoveMeans(s *Space, x ...Block) {
	sums := make([]*Pending, len(x))
	for i, b := range x {
		sums[i] = s.QueueColumnSums(b)
	}
	for i, b := range x {
		s.AddToRowsFrom(b, -1/float64(s.Rows()), sums[i])
	}
}

// Laplacian is Diag(Degrees) − A, or with SkipLoops the same for [OffDiagonal].
type Laplacian struct {
	Degrees   Block
	SkipLoops bool
}

// NewLaplacian returns D − A, whose degrees the caller frees. Self-loops would cancel out of it and
// take digits with them, so if there are any it leaves them out of both terms.
func NewLaplacian(s *Space, loops bool) Laplacian {
	l, ones := Laplacian{Degrees: s.New(1), SkipLoops: loops}, s.New(1)
	s.AddToRows(ones, []float64{1})
	l.product(s, l.Degrees, ones)
	s.Free(ones)
	return l
}

func (l Laplacian) product(s *Space, dst, x Block) {
	s.push(&OpProduct{Dst: dst, X: x, SkipDiagonal: l.SkipLoops, Noise: s.noise})
}

// Apply implements [Operator].
func (l Laplacian) Apply(s *Space, dst, x Block) error {
	l.product(s, dst, x)
	s.Scale(dst, -1, dst)
	s.AddScaledRows(dst, l.Degrees, x)
	return nil
}

// Congruent is Diag(D)·Inner·Diag(D) for a single column D.
type Congruent struct {
	Inner Operator
	D     Block
}

// Apply implements [Operator].
func (c Congruent) Apply(s *Space, dst, x Block) error {
	scaled := s.New(x.Width)
	defer s.Free(scaled)
	s.ScaleRows(scaled, c.D, x)
	if err := c.Inner.Apply(s, dst, scaled); err != nil {
		return err
	}
	s.ScaleRows(dst, c.D, dst)
	return nil
}

// Multiple is Factor·Inner.
type Multiple struct {
	Inner  Operator
	Factor float64
}

// Apply implements [Operator].
func (m Multiple) Apply(s *Space, dst, x Block) error {
	if err := m.Inner.Apply(s, dst, x); err != nil {
		return err
	}
	s.Scale(dst, m.Factor, dst)
	return nil
}

// Degrees returns a new single column holding A·1.
func Degrees(s *Space) Block { return NewLaplacian(s, false).Degrees }
