// Package portable provides elementary and special functions whose bits are the
// same on every CPU and architecture. Those of package math vary with the CPU and
// with the compiler's choice of fused operations.
//
// Model graphs are drawn with these functions, so changing any bit needs a new
// numerics version.
package portable

import "math"

// ln 2 in two parts. The high part has 32 bits, so its product with an exponent
// is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// Exp returns eˣ for |x| < 700, within a few ulps.
func Exp(x float64) float64 {
	// x = k ln 2 + r with |r| ≤ ½ ln 2.
	k := math.Floor(math.FMA(x, math.Log2E, 0.5))
	r := math.FMA(-k, ln2Low, math.FMA(-k, ln2High, x))

	// eʳ = Σ rʲ/j!; the first term left out is below 2⁻⁵⁷.
	sum := 0.0
	for _, c := range &inverseFactorials {
		sum = math.FMA(sum, r, c)
	}
	return float64(sum * math.Float64frombits(uint64(1023+int64(k))<<52))
}

// inverseFactorials holds 1/j! from j = 13 down to 0.
var inverseFactorials = [...]float64{
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880,
	1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// Log returns ln x for finite x > 0, within a few ulps.
func Log(x float64) float64 {
	// x = 2ᵏm with 1/√2 ≤ m < √2.
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = float64(2*m), k-1
	}

	// ln m = 2 artanh z = z Σ 2z²ʲ/(2j+1) with |z| < 0.172; the first term left
	// out is below 2⁻⁶⁰.
	z := (m - 1) / (m + 1)
	sum := 0.0
	for _, c := range &artanhTerms {
		sum = math.FMA(sum, float64(z*z), c)
	}
	return math.FMA(float64(k), ln2High, math.FMA(z, sum, float64(float64(k)*ln2Low)))
}

// artanhTerms holds 2/(2j+1) from j = 10 down to 0.
var artanhTerms = [...]float64{2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}

// Log1p returns ln(1 + x) for finite x > −1, accurately for small x.
func Log1p(x float64) float64 {
	// ln(u)/(u − 1) varies slowly, so the rounding of u cancels out of it.
	u := 1 + x
	if u == 1 {
		return x
	}
	return float64(Log(u) / (u - 1) * x)
}
