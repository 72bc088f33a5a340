package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fineRows returns rows of nearly the largest norm.
func fineRows(rng *rand.Rand, rows, dim int) []int16 {
	codes, x := make([]int16, rows*FineLen(dim)), make([]float64, dim)
	for row := range slices.Chunk(codes, FineLen(dim)) {
		var squares float64
		for k := range x {
			x[k] = rng.NormFloat64()
			squares += x[k] * x[k]
		}
		for k, v := range x {
			row[k] = int16(max(-math.MaxInt16, min(v*MaxFineNorm/math.Sqrt(squares), math.MaxInt16)))
		}
	}
	return codes
}

func randomPairs(rng *rand.Rand, n, leftRows, rightRows int) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		pairs[i] = Pair{uint16(rng.IntN(leftRows)), uint16(rng.IntN(rightRows))}
	}
	return pairs
}

func TestFineDots(t *testing.T) {
	const rows = 5
	eachDim(t, func(t *testing.T, rng *rand.Rand, dim int) {
		n := FineLen(dim)
		x := fineRows(rng, rows, dim)
		y := append(fineRows(rng, 1, dim), x...)
		pairs := randomPairs(rng, (dim-1)*3%1000, rows, rows+1)
		got := slices.Repeat([]int32{0xbad}, len(pairs)+2)
		FineDots(got[1:], x, y, dim, pairs)
		if got[0] != 0xbad || got[len(pairs)+1] != 0xbad {
			t.Fatalf("dimension %d: wrote outside dots", dim)
		}
		for i, p := range pairs {
			var want int64
			for k := range dim {
				want += int64(x[int(p.A)*n+k]) * int64(y[int(p.B)*n+k])
			}
			if int64(got[1+i]) != want {
				t.Fatalf("dimension %d, pair %v: got %d, want %d", dim, p, got[1+i], want)
			}
		}
	})
}

func BenchmarkFineDots(b *testing.B) {
	const rows = 2048
	for _, dim := range []int{64, 1024} {
		rng := rand.New(rand.NewPCG(1, 2))
		x, pairs, dots := fineRows(rng, rows, dim), randomPairs(rng, rows, rows, Group), make([]int32, rows)
		b.Run(fmt.Sprintf("d=%d", dim), func(b *testing.B) {
			eachTier(b, func(b *testing.B) {
				for b.Loop() {
					FineDots(dots, x, x, dim, pairs)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/pair")
			})
		})
	}
}
