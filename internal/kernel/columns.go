package kernel

import "math"

// Lanes has a value for each column of a block of full width.
type Lanes [Width]float64

// AddExtents raises each lane of peaks to the largest magnitude in that lane of x, and adds the
// squares to it in order, by FMA. A NaN shows in squares, and may or may not in peaks.
func AddExtents(peaks, squares *Lanes, x []float64) {
	for i := extentsVector(peaks, squares, x); i < len(x); i++ {
		peaks[i%Width], squares[i%Width] = max(peaks[i%Width], math.Abs(x[i])), math.FMA(x[i], x[i], squares[i%Width])
	}
}

// RoundLanes sets dst to x times its lane's factor, rounded to even. That must fit.
func RoundLanes(dst []int32, x []float64, factors *Lanes) {
	dst = dst[:len(x)]
	for i := roundLanesVector(dst, x, factors); i < len(x); i++ {
		dst[i] = int32(math.RoundToEven(x[i] * factors[i%Width]))
	}
}

// ScaleLanes multiplies x by its lane's factor.
func ScaleLanes(x []float64, factors *Lanes) {
	for i := scaleLanesVector(x, factors); i < len(x); i++ {
		x[i] *= factors[i%Width]
	}
}
