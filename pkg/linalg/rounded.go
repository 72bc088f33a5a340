package linalg

// Rounded is an operator whose products may round their operands, where that changes no column
// by more than the share Noise of its length. The errors are like white noise, so one of them in
// the result is about Noise times the root mean square of the matrix's eigenvalues.
type Rounded struct {
	Inner Operator
	Noise float64
}

// Apply implements [Operator].
func (r Rounded) Apply(s *Space, dst, x Block) error {
	s.noise = r.Noise
	defer func() { s.noise = 0 }()
	return r.Inner.Apply(s, dst, x)
}
