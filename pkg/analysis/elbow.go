package analysis

import "math"

// Elbow returns how many of the descending values stand before their elbow, by
// Zhu and Ghodsi's profile likelihood (2006). It models the two sides as normal
// samples with one variance, so the most likely split is the one with the least
// sum of squares about the two means.
func Elbow(values []float64) int {
	unit := max(math.Abs(values[0]), math.Abs(values[len(values)-1]))
	best, least := 1, math.Inf(1)
	for split := 1; split < len(values); split++ {
		if squares := scatter(values[:split], unit) + scatter(values[split:], unit); squares < least {
			best, least = split, squares
		}
	}
	return best
}

// scatter returns the sum of squares of values/unit about their mean.
func scatter(values []float64, unit float64) float64 {
	var mean, squares float64
	for _, v := range values {
		mean += v / unit / float64(len(values))
	}
	for _, v := range values {
		squares = math.FMA(v/unit-mean, v/unit-mean, squares)
	}
	return squares
}
