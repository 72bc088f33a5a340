package kernel

import "math"

// Axpby sets dst[i] = FMA(a, x[i], b·y[i]). dst may be x or y.
func Axpby(dst []float64, a float64, x []float64, b float64, y []float64) {
	for i := range dst {
		dst[i] = math.FMA(a, x[i], float64(b*y[i]))
	}
}

// ScaleRows sets row i of dst to s[i] times row i of x. dst may be x.
func ScaleRows(dst, x []float64, width int, s []float64) {
	for i := range len(x) / width {
		for k := i * width; k < (i+1)*width; k++ {
			dst[k] = s[i] * x[k]
		}
	}
}

// AddScaledRows adds s[i] times row i of x to row i of y.
func AddScaledRows(y, x []float64, width int, s []float64) {
	for i := range len(x) / width {
		for k := i * width; k < (i+1)*width; k++ {
			y[k] = math.FMA(s[i], x[k], y[k])
		}
	}
}

// RowDots adds the dot product of row i of x and row i of y to s[i].
func RowDots(s, x, y []float64, width int) {
	for i := range len(x) / width {
		for k := i * width; k < (i+1)*width; k++ {
			s[i] = math.FMA(x[k], y[k], s[i])
		}
	}
}
