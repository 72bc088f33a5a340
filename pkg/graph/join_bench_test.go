package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

const benchStripRows = 2048

// thresholdFor returns a threshold that about a share p of the pairs reach.
func thresholdFor(rng *rand.Rand, x, y []float32, dim int, p float64) float64 {
	dots := make([]float64, int(200/p))
	for i := range dots {
		dots[i] = Dot(x[rng.IntN(len(x)/dim)*dim:][:dim], y[rng.IntN(len(y)/dim)*dim:])
	}
	slices.Sort(dots)
	return dots[len(dots)-200]
}

func BenchmarkJoin(b *testing.B) {
	for _, c := range []struct {
		name string
		kind rowKind
		dim  int
		p    float64
	}{
		{"sphere", sphereRow, 3, 0.00005},
		{"sphere", sphereRow, 32, 0.002},
		{"sphere", sphereRow, 64, 0.002},
		{"sphere", sphereRow, 128, 0.002},
		{"sphere", sphereRow, 256, 0.002},
		{"sphere", sphereRow, 512, 0.002},
		{"gaussian", gaussianRow, 64, 0.002},
		{"unequal", rowKind(sphereRow).times(decades(0, 3)), 64, 0.002},
		{"large-mean", largeMeanRow, 64, 0.002},
		{"clustered", clusteredRow, 384, 0.002},
		{"mixture", mixtureRow, 1024, 0.002},
	} {
		b.Run(fmt.Sprintf("%s/d=%d", c.name, c.dim), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			x, y := c.kind.draw(rng, benchStripRows, c.dim), c.kind.draw(rng, benchStripRows, c.dim)
			j := NewJoin(c.dim, thresholdFor(rng, x, y, c.dim, c.p))
			left, right := j.Prepare(x), j.Prepare(y)
			for b.Loop() {
				j.Pairs(left, right)
			}
			rate := float64(b.N) * benchStripRows * benchStripRows / b.Elapsed().Seconds() / 1e9
			b.ReportMetric(rate, "Gpairs/s")
			b.ReportMetric(2*float64(c.dim)*rate, "Gop/s")
		})
	}
}

func BenchmarkPrepare(b *testing.B) {
	for _, dim := range []int{3, 64, 1024} {
		b.Run(fmt.Sprintf("d=%d", dim), func(b *testing.B) {
			rows := rowKind(gaussianRow).draw(rand.New(rand.NewPCG(1, 2)), benchStripRows, dim)
			j := NewJoin(dim, 0.5)
			b.SetBytes(int64(4 * len(rows)))
			for b.Loop() {
				j.Prepare(rows)
			}
		})
	}
}
