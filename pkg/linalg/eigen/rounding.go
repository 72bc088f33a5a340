package eigen

import "math"

// Products may round their operands to 32 bits, which makes them faster and halves what they send.
// The noise is a floor under the true residuals that the estimates do not see, so it must stay
// well below what is allowed. The residuals that a solve reports come from exact products.
const (
	// The noise may be this share of the tolerance, and never more than mostNoise.
	noisePerTolerance, mostNoise = 0.2, 1e-8

	// Less is more than even an evenly spread vector needs, so it is not worth asking for.
	leastNoise = 5e-10

	// A run is abandoned once the floor is this share of the allowed residual.
	mostFloor = 0.4
)

// OperandNoise returns what the operands of a solve on n rows may take at first, or 0. Noise calls
// for a pass over the whole basis at every step, so it pays only where products cost more than those.
func (o Options) OperandNoise(n int) float64 {
	noise := min(noisePerTolerance*o.Tolerance, mostNoise)
	if noise < leastNoise || n < smallRows || o.Degree < sparseDegree || o.StepWidth(n) < narrow {
		return 0
	}
	return noise
}

// drowned reports whether the noise has proved too large beside the wanted values, as it does if
// they are tiny or the operator's terms nearly cancel.
func (o *solver) drowned(g goal) bool {
	size := max(o.criterion.norm, o.criterion.terms/math.Sqrt(o.opts.Degree))
	return o.noise > 0 && (o.noise*size > mostFloor*g.allowed || o.op.Unit != 1)
}
