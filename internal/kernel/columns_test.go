package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLanesRoundAndScaleAlikeOnEveryTier(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for count := range 40 {
			var peaks, squares, wantPeaks, wantSquares, factors Lanes
			x, want, scaled := make([]float64, count), make([]int32, count+1), make([]float64, count)
			for i := range x {
				lane := i % Width
				x[i], factors[lane] = float64(r.IntN(2000)-1000)/8+float64(i%2)*r.Float64(), float64(4+lane) // many ties
				wantPeaks[lane], wantSquares[lane] = max(wantPeaks[lane], math.Abs(x[i])), math.FMA(x[i], x[i], wantSquares[lane])
				scaled[i] = x[i] * factors[lane]
				want[i] = int32(math.RoundToEven(scaled[i]))
			}
			got := make([]int32, count+1)
			AddExtents(&peaks, &squares, x)
			RoundLanes(got, x, &factors)
			if ScaleLanes(x, &factors); peaks != wantPeaks || squares != wantSquares || !slices.Equal(got, want) || !slices.Equal(x, scaled) {
				t.Errorf("%d values give the peaks %v, the squares %v, %v and %v", count, peaks, squares, got, x)
			}
		}
	})
}
