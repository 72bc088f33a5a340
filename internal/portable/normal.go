package portable

import "math"

const (
	// Below this z the power series of the tail loses under four digits, and
	// above it the continued fraction converges within its depth.
	seriesEnd     = 3
	fractionDepth = 60

	// Beyond this z the normal density is below 10⁻²⁹⁰.
	densityEnd = 37
)

// NormalDensity returns φ(z), the density of the standard normal law.
func NormalDensity(z float64) float64 {
	if math.Abs(z) > densityEnd {
		return 0
	}
	return float64(Exp(float64(-0.5*z*z)) * (0.5 * math.Sqrt2 / math.SqrtPi))
}

// NormalTail returns Q(z), the chance that a standard normal number exceeds z, to
// about twelve digits.
func NormalTail(z float64) float64 {
	switch {
	case z >= seriesEnd:
		return NormalDensity(z) / NormalHazard(z)
	case z <= -seriesEnd:
		return 1 - NormalTail(-z)
	}

	// Q(z) = ½ − φ(z)·(z + z³/3 + z⁵/(3·5) + …)
	sum := 0.0
	for k := 81.0; k > 0; k -= 2 {
		sum = math.FMA(sum, float64(z*z), z) / k
	}
	return math.FMA(-NormalDensity(z), sum, 0.5)
}

// NormalHazard returns φ(z)/Q(z), which stays accurate where both underflow.
func NormalHazard(z float64) float64 {
	if z < seriesEnd {
		return NormalDensity(z) / NormalTail(z)
	}

	// φ/Q = z + 1/(z + 2/(z + 3/(z + …)))
	hazard := z
	for k := float64(fractionDepth); k > 0; k-- {
		hazard = z + k/hazard
	}
	return hazard
}
