package kernel

import "math"

// Run stands for Last+1 consecutive entries of row Row.
type Run struct{ Row, Last uint16 }

// Product adds a sparse matrix times x to y.
func Product(y, x []float64, width int, runs []Run, cols []uint16, weights []float64) {
	at := 0
	for _, r := range runs {
		sum := y[int(r.Row)*width:][:width]
		for end := at + int(r.Last); at <= end; at++ {
			for k, v := range x[int(cols[at])*width:][:width] {
				if weights == nil {
					sum[k] += v
				} else {
					sum[k] = math.FMA(weights[at], v, sum[k])
				}
			}
		}
	}
}
