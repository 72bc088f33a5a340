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

// Long rows are taken in parts of several sizes, and their pairs in pieces.
func TestFineDotsOfLongRows(t *testing.T) {
	const rows = 3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, dim := range []int{LongRow, 31*32 - 5, 1024, 1600} {
		n, x, pairs := FineLen(dim), fineRows(rng, rows, dim), randomPairs(rng, 2063, rows, rows)
		want := make([]int32, len(pairs))
		for i, p := range pairs {
			for k := range dim {
				want[i] += int32(x[int(p.A)*n+k]) * int32(x[int(p.B)*n+k])
			}
		}
		eachTier(t, func(t *testing.T) {
			got := slices.Repeat([]int32{0xbad}, len(pairs))
			if FineDots(got, x, x, dim, pairs); !slices.Equal(got, want) {
				t.Errorf("wrong for dimension %d", dim)
			}
		})
	}
}

func TestTakeLowestBits(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{0, 1, 7, 40_000} {
			hits, got := make([]Hit, n), make([]Pair, n)
			var (
				want []Pair
				rest []Hit
			)
			for i := range hits {
				low, first := rng.IntN(64), Pair{uint16(2 * rng.IntN(1<<15)), uint16(Group * rng.IntN(1<<11))}
				more := rng.Uint64() << (low + 1) * rng.Uint64N(2)
				hits[i] = Hit{1<<low | more, first}
				want = append(want, Pair{first.A + uint16(low/Group), first.B + uint16(low%Group)})
				if more != 0 {
					rest = append(rest, Hit{more, first})
				}
			}
			if left := TakeLowestBits(got, hits); !slices.Equal(got, want) || !slices.Equal(left, rest) {
				t.Errorf("%d hits: wrong pairs, or %d hits left for %d", n, len(left), len(rest))
			}
		}
	})
}

func TestSettle(t *testing.T) {
	const rows, threshold = 6, 3
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		var left, right [rows]FineBounds // small integers, so that ties are common
		for i := range rows {
			left[i], right[i] = FineBounds{float64(i), float64(i % 3)}, FineBounds{float64(7 - i), float64(i % 2)}
		}
		for _, n := range []int{0, 1, 4, 7, 40_001} {
			pairs, dots := randomPairs(rng, n, rows, rows), make([]int32, n)
			var wantAbove, wantNear []Pair
			for i, p := range pairs {
				excess, margin := rng.IntN(9)-4, int(p.A%3+p.B%2)
				dots[i] = int32(threshold*int(p.A)*(7-int(p.B)) + excess)
				if excess > margin {
					wantAbove = append(wantAbove, p)
				} else if excess >= -margin {
					wantNear = append(wantNear, p)
				}
			}
			above, near := make([]Pair, n), make([]Pair, n)
			aboves, nears := Settle(above, near, pairs, dots, left[:], right[:], threshold)
			if !slices.Equal(above[:aboves], wantAbove) || !slices.Equal(near[:nears], wantNear) {
				t.Errorf("%d pairs: %d above and %d near, want %d and %d", n, aboves, nears, len(wantAbove), len(wantNear))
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
