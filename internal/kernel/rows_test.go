package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// eachWidth runs f for every width and every size.
func eachWidth(t *testing.T, f func(t *testing.T, f *fence, rows, width int)) {
	eachTier(t, func(t *testing.T) {
		for width := 1; width <= Width; width++ {
			eachSize(hasAssembly(width), func(fence *fence, rows int) { f(t, fence, rows, width) })
		}
	})
}

func TestAxpby(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(true, func(f *fence, n int) {
			x, y := f.values(n), f.values(n)
			for _, dst := range [][]float64{f.values(n), x, y} {
				a, b := f.rng.NormFloat64(), f.rng.NormFloat64()
				want := make([]float64, n)
				for i := range want {
					want[i] = math.FMA(a, x[i], float64(b*y[i]))
				}
				Axpby(dst, a, x, b, y)
				f.check(t, fmt.Sprintf("length %d", n), dst, want)
			}
		})
	})
}

func TestScaleRows(t *testing.T) {
	eachWidth(t, func(t *testing.T, f *fence, rows, width int) {
		x, s := f.values(rows*width), f.values(rows)
		want := make([]float64, len(x))
		for i := range want {
			want[i] = s[i/width] * x[i]
		}
		for _, dst := range [][]float64{f.values(len(x)), x} {
			ScaleRows(dst, x, width, s)
			f.check(t, fmt.Sprintf("%d×%d", rows, width), dst, want)
		}
	})
}

func TestAddScaledRows(t *testing.T) {
	eachWidth(t, func(t *testing.T, f *fence, rows, width int) {
		y, x, s := f.values(rows*width), f.values(rows*width), f.values(rows)
		want := make([]float64, len(x))
		for i := range want {
			want[i] = math.FMA(s[i/width], x[i], y[i])
		}
		AddScaledRows(y, x, width, s)
		f.check(t, fmt.Sprintf("%d×%d", rows, width), y, want)
	})
}

func TestRowDots(t *testing.T) {
	eachWidth(t, func(t *testing.T, f *fence, rows, width int) {
		s, x, y := f.values(rows), f.values(rows*width), f.values(rows*width)
		want := slices.Clone(s)
		for i := range want {
			p := func(k int) float64 {
				at := i*width + k
				switch {
				case k >= width:
					return 0
				case k+4 >= width:
					return float64(x[at] * y[at])
				}
				return math.FMA(x[at+4], y[at+4], x[at]*y[at])
			}
			want[i] += (p(0) + p(1)) + (p(2) + p(3))
		}
		RowDots(s, x, y, width)
		f.check(t, fmt.Sprintf("%d×%d", rows, width), s, want)
	})
}

func BenchmarkRows(b *testing.B) {
	const rows = 1024
	f := newFence(1, 0)
	x, y, s := f.values(rows*Width), f.values(rows*Width), f.values(rows)
	for _, c := range []struct {
		name string
		call func()
	}{
		{"Axpby", func() { Axpby(y, 2, x, 0.5, y) }},
		{"ScaleRows", func() { ScaleRows(y, x, Width, s) }},
		{"AddScaledRows", func() { AddScaledRows(y, x, Width, s) }},
		{"RowDots", func() { RowDots(s, x, y, Width) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			eachTier(b, func(b *testing.B) {
				b.SetBytes(8 * rows * Width)
				for b.Loop() {
					c.call()
				}
			})
		})
	}
}
