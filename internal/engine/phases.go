package engine

import (
	"math"

	"github.com/geospec/geospec/pkg/linalg"
)

// These row operations work on angles. The bits of math.Sin and math.Cos vary with
// the CPU and the compiler's choice of fused operations, and these are fixed.

const (
	// π/2 as the nearest float64 and what that leaves out.
	quarterTurnHigh = 0x1.921fb54442d18p0
	quarterTurnLow  = math.Pi/2 - quarterTurnHigh

	// Adding this rounds to an integer, which appears in the low bits of the sum.
	integerShift = 0x1.8p52
)

// lessQuarters returns x − k·π/2.
func lessQuarters(x, k float64) float64 {
	return math.FMA(-k, quarterTurnLow, math.FMA(-k, quarterTurnHigh, x))
}

func wrapAngles(r *rowSlice, op *linalg.OpWrap) {
	data := r.of(op.X).data
	for i, x := range data {
		if x > -math.Pi && x <= math.Pi {
			continue
		}
		turns := math.FMA(x, 0.5/math.Pi, integerShift) - integerShift
		// Only rounding leaves the result outside, next to the angle π.
		if x = lessQuarters(x, 4*turns); x <= -math.Pi || x > math.Pi {
			x = math.Pi
		}
		data[i] = x
	}
}

func cosSin(r *rowSlice, op *linalg.OpCosSin) {
	angles := r.of(op.X).data
	cosines, sines := r.of(op.Cos).data[:len(angles)], r.of(op.Sin).data[:len(angles)]
	for i, angle := range angles {
		// angle = k·π/2 + x with |x| ≤ π/4.
		shifted := math.FMA(angle, 2/math.Pi, integerShift)
		x := lessQuarters(angle, shifted-integerShift)

		// Taylor's series in z = x²; the first terms left out are below 2⁻⁵⁸.
		z := float64(x * x)
		c, s := math.FMA(z, 1.0/20922789888000, -1.0/87178291200), math.FMA(z, 1.0/355687428096000, -1.0/1307674368000)
		c, s = math.FMA(z, c, 1.0/479001600), math.FMA(z, s, 1.0/6227020800)
		c, s = math.FMA(z, c, -1.0/3628800), math.FMA(z, s, -1.0/39916800)
		c, s = math.FMA(z, c, 1.0/40320), math.FMA(z, s, 1.0/362880)
		c, s = math.FMA(z, c, -1.0/720), math.FMA(z, s, -1.0/5040)
		c, s = math.FMA(z, c, 1.0/24), math.FMA(z, s, 1.0/120)
		c, s = math.FMA(z, c, -1.0/2), math.FMA(z, s, -1.0/6)
		cos, sin := math.Float64bits(math.FMA(z, c, 1)), math.Float64bits(math.FMA(float64(x*z), s, x))

		// Each quarter turn takes (cos, sin) to (−sin, cos). A branch on k would be
		// mispredicted, so it becomes a mask and two sign bits.
		k := math.Float64bits(shifted)
		swap := (cos ^ sin) & -(k & 1)
		cosines[i] = math.Float64frombits(cos ^ swap ^ ((k+1)&2)<<62)
		sines[i] = math.Float64frombits(sin ^ swap ^ (k&2)<<62)
	}
}

func entrywise(r *rowSlice, op *linalg.OpEntrywise) {
	dst, a, b := r.of(op.Dst).data, op.A, op.B
	x, y := r.of(op.X).data[:len(dst)], r.of(op.Y).data[:len(dst)]
	u, v := r.of(op.U).data[:len(dst)], r.of(op.V).data[:len(dst)]
	for i := range dst {
		dst[i] = float64(float64(a*x[i])*y[i]) + float64(float64(b*u[i])*v[i])
	}
}
