package linalg

// DualBound brackets the optimum from any feasible point X = YYᵀ, where Y has unit
// rows. It returns the point's value, rounded down, and an upper bound from so many
// Lanczos steps, which fails with at most [FailureProbability].
func DualBound(s *Space, p Program, point Tall, steps int) (value, bound float64, err error) {
	d, err := newDual(s, p)
	if err != nil {
		return 0, 0, err
	}
	defer d.free()
	y, sum, err := d.evaluate(point)
	if err != nil {
		return 0, 0, err
	}
	defer s.Free(y)
	bound, err = d.boundAt(y, sum, steps)
	return d.Offset + sum - d.allowance(), bound, err
}
