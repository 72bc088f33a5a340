package kernel

import "math"

// Advance takes one step of conjugate gradients, entry by entry:
//
//	step      = FMA(alpha, direction, step)
//	residual  = FMA(alpha, image, residual)
//	direction = FMA(beta, direction, −residual)
func Advance(step, residual, direction, image []float64, alpha, beta float64) {
	residual, direction, image = residual[:len(step)], direction[:len(step)], image[:len(step)]
	for i := advanceVector(step, residual, direction, image, alpha, beta); i < len(step); i++ {
		step[i] = math.FMA(alpha, direction[i], step[i])
		residual[i] = math.FMA(alpha, image[i], residual[i])
		direction[i] = math.FMA(beta, direction[i], -residual[i])
	}
}

// RowFactors are the numbers that [Curvature] takes for each row.
type RowFactors struct{ Along, Own, Cross, Metric []float64 }

// Curvature finishes a Hessian product on a product of spheres and takes the
// inner products that conjugate gradients need. All four operands have [Width]
// columns. In row i it sets
//
//	h = FMA(Own[i], d, Cross[i]·FMA(−Along[i], y, h))
//
// and with u = Metric[i]·h and v = Metric[i]·r it adds u·d, u·r, u·h and v·r to
// the four sums. Each column of each sum is one FMA chain from zero. Columns k
// and k+4 are added into p0 to p3, and (p0+p1)+(p2+p3) is added to the sum.
func Curvature(sums *[4]float64, h, d, y, r []float64, f RowFactors) {
	rows := len(h) / Width
	d, y, r = d[:len(h)], y[:len(h)], r[:len(h)]
	f = RowFactors{f.Along[:rows], f.Own[:rows], f.Cross[:rows], f.Metric[:rows]}
	var chains [4][Width]float64
	for i := curvatureVector(&chains, h, d, y, r, f); i < rows; i++ {
		for k := range Width {
			at := i*Width + k
			h[at] = math.FMA(f.Own[i], d[at], float64(f.Cross[i]*math.FMA(-f.Along[i], y[at], h[at])))
			u, v := float64(f.Metric[i]*h[at]), float64(f.Metric[i]*r[at])
			chains[0][k] = math.FMA(u, d[at], chains[0][k])
			chains[1][k] = math.FMA(u, r[at], chains[1][k])
			chains[2][k] = math.FMA(u, h[at], chains[2][k])
			chains[3][k] = math.FMA(v, r[at], chains[3][k])
		}
	}
	for j, c := range &chains {
		sums[j] += ((c[0] + c[4]) + (c[1] + c[5])) + ((c[2] + c[6]) + (c[3] + c[7]))
	}
}
