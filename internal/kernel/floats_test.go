package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// floatRows returns n random values between NaNs, which spoil any sum that strays.
func floatRows(rng *rand.Rand, n int) []float32 {
	from := 8 + rng.IntN(8)
	v := slices.Repeat([]float32{float32(math.NaN())}, n+32)[from : from+n : from+n]
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return v
}

func randomOrder(rng *rand.Rand, rows int) *[Group]uint16 {
	var order [Group]uint16
	for i := range order {
		order[i] = uint16(rng.IntN(rows))
	}
	return &order
}

// eachDim runs f with every small dimension, and one that takes several assembly calls.
func eachDim(t *testing.T, f func(t *testing.T, rng *rand.Rand, dim int)) {
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for dim := 1; dim <= 100; dim++ {
			f(t, rng, dim)
		}
		f(t, rng, 4099)
	})
}

func TestFilterFloats(t *testing.T) {
	const rows = 40
	eachDim(t, func(t *testing.T, rng *rand.Rand, dim int) {
		x, y, packed := floatRows(rng, rows*dim), floatRows(rng, rows*dim), floatRows(rng, Group*dim)
		xOrder, yOrder := randomOrder(rng, rows), randomOrder(rng, rows)
		PackFloats(packed, y, dim, yOrder)
		var dots [Group * Group]float32
		for p := range dots {
			for k := range dim {
				dots[p] += float32(x[int(xOrder[p/Group])*dim+k] * y[int(yOrder[p%Group])*dim+k])
			}
		}
		some := dots[rng.IntN(len(dots))]
		for _, cut := range []float32{some, math.Nextafter32(some, math.MaxFloat32)} {
			masks := [3]Mask{{0xbad}, {0xbad}, {0xbad}}
			FilterFloats(&masks[1], x, xOrder, packed, dim, cut)
			if masks[0] != (Mask{0xbad}) || masks[2] != (Mask{0xbad}) {
				t.Fatalf("dimension %d: wrote outside the mask", dim)
			}
			for p, dot := range dots {
				if masks[1].has(p/Group, p%Group) != (dot >= cut) {
					t.Fatalf("dimension %d: wrong bit %d, for dot product %g and cut %g", dim, p, dot, cut)
				}
			}
		}
	})
}

func BenchmarkFilterFloats(b *testing.B) {
	for _, dim := range []int{3, 64, 1024} {
		rng := rand.New(rand.NewPCG(1, 2))
		x, packed, order := floatRows(rng, Group*dim), floatRows(rng, Group*dim), randomOrder(rng, Group)
		b.Run(fmt.Sprintf("d=%d", dim), func(b *testing.B) {
			eachTier(b, func(b *testing.B) {
				var mask Mask
				for b.Loop() {
					FilterFloats(&mask, x, order, packed, dim, 1)
				}
				b.ReportMetric(2*Group*Group*float64(dim)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		})
	}
}
