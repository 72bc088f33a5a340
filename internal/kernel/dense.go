package kernel

import "math"

// Gram adds xᵀy to the xw×yw matrix c.
func Gram(c, x []float64, xw int, y []float64, yw int) {
	for i := range len(x) / xw {
		for k, a := range x[i*xw:][:xw] {
			for l, b := range y[i*yw:][:yw] {
				c[k*yw+l] = math.FMA(a, b, c[k*yw+l])
			}
		}
	}
}

// Update adds x·m to y, where m is xw×yw.
func Update(y []float64, yw int, x []float64, xw int, m []float64) {
	for i := range len(x) / xw {
		row := y[i*yw:][:yw]
		for k, a := range x[i*xw:][:xw] {
			for l, b := range m[k*yw:][:yw] {
				row[l] = math.FMA(a, b, row[l])
			}
		}
	}
}
