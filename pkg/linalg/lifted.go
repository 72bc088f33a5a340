package linalg

// Lifted is Inner + Height·ZZᵀ for a single column Z.
//
// Its smallest eigenvalue is at most Inner's second, whatever Z and Height are. So
// a proof about it leaves out a known eigenvector of Inner, and stays true however
// roughly Z gives that vector.
type Lifted struct {
	Inner  Operator
	Z      Block
	Height float64
}

// Apply implements [Operator].
func (l Lifted) Apply(s *Space, dst, x Block) error {
	along := s.QueueGram(Tall{l.Z}, Tall{x})
	if err := l.Inner.Apply(s, dst, x); err != nil {
		return err
	}
	s.MulAddFrom(Tall{dst}, l.Height, Tall{l.Z}, along)
	return nil
}

// OffDiagonal is the graph's matrix without its self-loops, which leave no rounding
// error behind. [Adjacency] is faster on a graph that has none.
type OffDiagonal struct{}

// Apply implements [Operator].
func (OffDiagonal) Apply(s *Space, dst, x Block) error {
	s.push(&OpProduct{Dst: dst, X: x, SkipDiagonal: true, Noise: s.noise})
	return nil
}
