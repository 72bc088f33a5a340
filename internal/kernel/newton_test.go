package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestAdvance(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, n int) {
			step, residual, direction, image := f.values(n), f.values(n), f.values(n), f.values(n)
			alpha, beta := f.rng.NormFloat64(), f.rng.NormFloat64()
			want := make([]float64, 3*n)
			for i := range n {
				want[i] = math.FMA(alpha, direction[i], step[i])
				want[n+i] = math.FMA(alpha, image[i], residual[i])
				want[2*n+i] = math.FMA(beta, direction[i], -want[n+i])
			}
			Advance(step, residual, direction, image, alpha, beta)
			f.check(t, fmt.Sprintf("length %d", n), slices.Concat(step, residual, direction), want)
		})
	})
}

func TestCurvature(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, rows int) {
			n := rows * Width
			h, d, y, r, sums := f.values(n), f.values(n), f.values(n), f.values(n), f.values(4)
			factors := RowFactors{f.values(rows), f.values(rows), f.values(rows), f.values(rows)}
			want, totals := make([]float64, n), slices.Clone(sums)
			for at := range want {
				i := at / Width
				want[at] = math.FMA(factors.Own[i], d[at], float64(factors.Cross[i]*math.FMA(-factors.Along[i], y[at], h[at])))
			}
			for j, pair := range [][2][]float64{{want, d}, {want, r}, {want, want}, {r, r}} {
				var c [Width]float64
				for at := range want {
					c[at%Width] = math.FMA(float64(factors.Metric[at/Width]*pair[0][at]), pair[1][at], c[at%Width])
				}
				totals[j] += ((c[0] + c[4]) + (c[1] + c[5])) + ((c[2] + c[6]) + (c[3] + c[7]))
			}
			Curvature((*[4]float64)(sums), h, d, y, r, factors)
			f.check(t, fmt.Sprintf("%d rows", rows), slices.Concat(h, sums), slices.Concat(want, totals))
		})
	})
}
