package random

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func upperTail(x float64) float64 { return math.Erfc(x/math.Sqrt2) / 2 }

func TestNormalLaw(t *testing.T) {
	s := New(1, Latent, 0)
	checkLaw(t, s.Normal, distuv.UnitNormal.CDF)
}

func TestTailLaw(t *testing.T) {
	s := New(2, Latent, 0)
	checkLaw(t, s.tail, func(x float64) float64 { return 1 - upperTail(x)/upperTail(tailStart) })
}

func TestNormalMomentsAndTails(t *testing.T) {
	const n = 10_000_000
	levels := [...]float64{0.1, 1, 2, 3, tailStart, 4, 4.5}
	var (
		powers       [4]float64
		above, below [len(levels)]float64
		lagged, last float64
	)
	s := New(3, Latent, 0)
	for range n {
		x := s.Normal()
		powers[0] += x
		powers[1] += x * x
		powers[2] += x * x * x
		powers[3] += x * x * x * x
		lagged, last = lagged+x*last, x
		counts := &above
		if x < 0 {
			counts = &below
		}
		for i := 0; i < len(levels) && math.Abs(x) > levels[i]; i++ {
			counts[i]++
		}
	}

	means, variances := []float64{0, 1, 0, 3}, []float64{1, 2, 15, 96}
	for i, sum := range powers {
		checkScore(t, fmt.Sprintf("moment %d", i+1), sum/n, means[i], math.Sqrt(variances[i]/n))
	}
	checkScore(t, "correlation of successive draws", lagged/n, 0, 1/math.Sqrt(n))
	for i, level := range levels {
		q := upperTail(level)
		checkScore(t, fmt.Sprintf("count above %g", level), above[i], n*q, math.Sqrt(n*q*(1-q)))
		checkScore(t, fmt.Sprintf("count below −%g", level), below[i], n*q, math.Sqrt(n*q*(1-q)))
	}
}

func TestLayersHaveEqualAreas(t *testing.T) {
	areas := []float64{tailStart*height[1] + math.Sqrt(2*math.Pi)*upperTail(tailStart)}
	for i := 1; i < layers; i++ {
		areas = append(areas, width[i]*(height[i+1]-height[i]))
	}
	for i, area := range areas {
		if math.Abs(area/layerArea-1) > 1e-11 {
			t.Errorf("layer %d has area %v, want %v", i, area, layerArea)
		}
	}
}

func BenchmarkNormal(b *testing.B) {
	s := New(1, Latent, 0)
	for b.Loop() {
		s.Normal()
	}
}

func TestNormalsEqualsNormal(t *testing.T) {
	together, singly := New(1, Latent, 2), New(1, Latent, 2)
	for n := range 300 {
		values := make([]float64, n)
		together.Normals(values)
		for k, got := range values {
			if want := singly.Normal(); got != want {
				t.Fatalf("value %d of %d is %g, want %g", k, n, got, want)
			}
		}
	}
}
