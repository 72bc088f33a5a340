package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestProposeAndArrive(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, rows int) {
			n := rows * Width
			next, y, s, g, ease, scale := f.values(n), f.values(n), f.values(n), f.values(n), f.values(rows), f.values(rows)
			a, b, c, keep := f.rng.NormFloat64(), f.rng.NormFloat64(), f.rng.NormFloat64(), f.rng.NormFloat64()
			want := make([]float64, 3*n)
			for at := range n {
				want[at] = math.FMA(ease[at/Width], math.FMA(a, g[at], float64(c*next[at])), math.FMA(b, s[at], y[at]))
				want[n+at] = float64(scale[at/Width] * want[at])
				want[2*n+at] = math.FMA(keep, s[at], want[n+at]-y[at])
			}
			Propose(next, y, s, g, ease, a, b, c)
			Arrive(y, s, next, scale, keep)
			f.check(t, fmt.Sprintf("%d rows", rows), slices.Concat(next, y, s), want)
		})
	})
}

func TestInverseRoots(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, n int) {
			x, want := f.values(n), make([]float64, n)
			for i, v := range x {
				x[i], want[i] = math.Abs(v), 1/math.Sqrt(math.Abs(v))
			}
			InverseRoots(x)
			f.check(t, fmt.Sprintf("length %d", n), x, want)
		})
	})
}

func TestSecant(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, rows int) {
			n := rows * Width
			product, g, y, s := f.values(n), f.values(n), f.values(n), f.values(n)
			own, ease, sums, cross := f.values(rows), f.values(rows), f.values(SecantSums), f.rng.NormFloat64()
			gradient, change, totals := make([]float64, n), make([]float64, n), slices.Clone(sums)
			easedGradient, easedChange := make([]float64, n), make([]float64, n)
			for at := range n {
				gradient[at] = math.FMA(own[at/Width], y[at], float64(cross*product[at]))
				change[at] = gradient[at] - g[at]
				easedGradient[at], easedChange[at] = ease[at/Width]*gradient[at], ease[at/Width]*change[at]
			}
			for j, pair := range [][2][]float64{
				{s, change}, {s, gradient}, {easedChange, change}, {easedChange, gradient}, {easedGradient, gradient},
			} {
				var p [4]float64
				for at := range n {
					p[at%4] = math.FMA(pair[0][at], pair[1][at], p[at%4])
				}
				totals[j] += (p[0] + p[1]) + (p[2] + p[3])
			}
			Secant((*[SecantSums]float64)(sums), product, g, y, s, own, ease, cross)
			f.check(t, fmt.Sprintf("%d rows", rows), slices.Concat(product, g, sums), slices.Concat(change, gradient, totals))
		})
	})
}
