package eigen

import (
	"math"
	"slices"

	"github.com/geospec/geospec/pkg/linalg"
)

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
// for more passes over the whole basis, so it pays only where products cost more than those:
// with wide blocks and many entries.
func (o Options) OperandNoise(n int) float64 {
	noise := min(noisePerTolerance*o.Tolerance, mostNoise)
	if noise < leastNoise || n < smallRows || o.Degree < sparseDegree || o.StepWidth(n) < linalg.BlockWidth {
		return 0
	}
	return noise
}

// drowned reports whether the noise has proved too large beside the wanted values, as it does if
// they are tiny or the operator's terms nearly cancel.
func (o *solver) drowned(g goal) bool {
	const hubs = 16 // the terms are those of the heaviest row, and the noise goes with the mean
	size := max(o.criterion.norm, o.criterion.terms/math.Sqrt(o.opts.Degree)/hubs)
	return o.noise > 0 && (o.noise*size > mostFloor*g.allowed || o.op.Unit != 1)
}

// straighten makes Ritz vectors that have drifted under noise orthonormal again, by the least change.
// So near the identity, the inverse root of its Gram matrix G is (3I − G)/2.
func (l *lanczos) straighten(vectors linalg.Tall) linalg.Tall {
	if l.noise == 0 || !l.skipped {
		return vectors
	}
	all := slices.Concat(l.known, vectors)
	m, err := l.space.Gram(all, vectors)
	if err != nil {
		return vectors // the space keeps the error for its next reduction
	}
	known := l.known.Columns()
	m.Apply(func(i, j int, product float64) float64 {
		switch {
		case i < known:
			return -product
		case i-known == j:
			return (3 - product) / 2
		default:
			return -product / 2
		}
	}, m)
	l.space.Mul(vectors, all, m)
	return vectors
}
