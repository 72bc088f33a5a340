package kernel

import "math"

// Axpby sets dst[i] = FMA(a, x[i], b·y[i]) for every i in dst, which may be x or y.
func Axpby(dst []float64, a float64, x []float64, b float64, y []float64) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := axpbyVector(dst, a, x, b, y); i < len(dst); i++ {
		dst[i] = math.FMA(a, x[i], float64(b*y[i]))
	}
}

// ScaleRows sets row i of dst to s[i] times row i of x, for every row of x. dst
// may be x.
func ScaleRows(dst, x []float64, width int, s []float64) {
	dst, s = dst[:len(x)], s[:len(x)/width]
	for i := scaleRowsVector(dst, x, width, s); i < len(s); i++ {
		row, scale := dst[i*width:][:width], s[i]
		for k, v := range x[i*width:][:width] {
			row[k] = scale * v
		}
	}
}

// AddScaledRows sets y[i,k] = FMA(s[i], x[i,k], y[i,k]) for every row i of x.
func AddScaledRows(y, x []float64, width int, s []float64) {
	y, s = y[:len(x)], s[:len(x)/width]
	for i := addScaledRowsVector(y, x, width, s); i < len(s); i++ {
		axpy(y[i*width:], s[i], x[i*width:][:width])
	}
}

// RowDots adds the dot product of row i of x and row i of y to s[i], for every
// row of x.
//
// The first four products are rounded into p0 to p3, the next four are fused
// into them, and (p0+p1)+(p2+p3) is added to s[i].
func RowDots(s, x, y []float64, width int) {
	y, s = y[:len(x)], s[:len(x)/width]
	for i := rowDotsVector(s, x, y, width); i < len(s); i++ {
		var p [4]float64
		right := y[i*width:][:width]
		for k, v := range x[i*width:][:width] {
			if k < len(p) {
				p[k] = float64(v * right[k])
			} else {
				p[k%4] = math.FMA(v, right[k], p[k%4])
			}
		}
		s[i] += (p[0] + p[1]) + (p[2] + p[3])
	}
}
