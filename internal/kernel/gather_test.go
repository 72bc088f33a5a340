package kernel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/kernel"
)

func TestGatheringIsRightAndTheSameOnEveryTier(t *testing.T) {
	best := kernel.Active()
	defer func() { _ = kernel.Use(best) }()
	r := rand.New(rand.NewPCG(1, 1))
	normals := func(count int) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(r.NormFloat64())
		}
		return values
	}
	const rows, guard = 50, 9
	for _, width := range []int{8, 16, 24, 32, 64, 88, 120, 136} {
		for count := range 14 {
			x, own, weights, cols := normals(rows*width), normals(width), normals(count), make([]uint16, count)
			for e := range cols {
				cols[e] = uint16(r.IntN(rows))
			}
			// The dots and the sum lie between guard values.
			start := normals(3*guard + count + width)
			dotsAt, sumAt := guard, 2*guard+count
			want := make([]float64, len(start))
			for i, v := range start {
				want[i] = float64(v)
			}
			for e, col := range cols {
				want[dotsAt+e] = 0
				for k, v := range x[int(col)*width:][:width] {
					want[dotsAt+e] += float64(v) * float64(own[k])
					want[sumAt+k] += float64(v) * float64(weights[e])
				}
			}

			var first []float32
			for _, tier := range kernel.Available() {
				if err := kernel.Use(tier); err != nil {
					t.Fatal(err)
				}
				got := slices.Clone(start)
				kernel.GatherDots(got[dotsAt:], own, x, cols)
				kernel.GatherSum(got[sumAt:][:width], x, cols, weights)
				if first == nil {
					first = got
				}
				near := slices.EqualFunc(got, want, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 1e-4 })
				if !near || !slices.Equal(got, first) {
					t.Fatalf("%s, width %d, %d rows: got %v, want %v, and the first tier gave %v", tier, width, count, got, want, first)
				}
			}
		}
	}
}
