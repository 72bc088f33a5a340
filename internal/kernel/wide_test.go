package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// wideGroups draws rows of codes, half of them all of the largest magnitude and one sign.
func wideGroups(rng *rand.Rand, l WideLayout, groups int) (rows [][]int8, left, right []byte) {
	left, right = make([]byte, groups*l.LeftBytes()), make([]byte, groups*l.RightBytes())
	for i := range groups * Group {
		row, style := make([]int8, l.Len()), rng.IntN(4)
		for k := range row {
			row[k] = [...]int8{MaxCode, -MaxCode, int8(MaxCode - 2*MaxCode*rng.IntN(2)), int8(rng.IntN(2*MaxCode+1) - MaxCode)}[style]
		}
		rows = append(rows, row)
		l.Pack(left[i/Group*l.LeftBytes():], right[i/Group*l.RightBytes():], i%Group, row)
	}
	return rows, left, right
}

func TestWideFilter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ steps, groups int }{{1, 9}, {2, 9}, {3, 9}, {4, 35}, {5, 9}, {16, 16}, {256, 9}, {1 << 13, 2}} {
		l := WideLayout{c.steps}
		rows, left, right := wideGroups(rng, l, c.groups)
		const column = 64
		top, cuts := 1<<16-len(rows), make([]int32, c.groups)
		var want []Hit
		for g := range cuts {
			dots := make([]int32, Group*Group)
			for p := range dots {
				for k, v := range rows[p%Group] {
					dots[p] += int32(v) * int32(rows[g*Group+p/Group][k])
				}
			}
			low, high := slices.Min(dots), slices.Max(dots)
			cuts[g] = [...]int32{high, -MaxWideCut, low, low + 1, dots[40], dots[40] + 1, 0, high + 1, MaxWideCut}[g%9]
			for w := range len(Mask{}) {
				hit := Hit{First: Pair{uint16(top + g*Group + 2*w), column}}
				for bit, dot := range dots[64*w:][:64] {
					if dot >= cuts[g] {
						hit.Bits |= 1 << bit
					}
				}
				if hit.Bits != 0 {
					want = append(want, hit)
				}
			}
		}
		eachTier(t, func(t *testing.T) {
			hits := slices.Repeat([]Hit{{Bits: 0xbad}}, c.groups*len(Mask{})+2)
			n := l.Filter(hits[1:], Pair{uint16(top), column}, left, right, cuts)
			if hits[0].Bits != 0xbad || hits[len(hits)-1].Bits != 0xbad {
				t.Errorf("%+v: wrote outside the hits", l)
			}
			if !slices.Equal(hits[1:1+n], want) {
				t.Errorf("%+v: got %d hits, not the %d wanted", l, n, len(want))
			}
		})
	}
}

func BenchmarkWideFilter(b *testing.B) {
	const groups = 16
	for _, l := range []WideLayout{{8}, {16}, {96}, {256}} {
		_, left, right := wideGroups(rand.New(rand.NewPCG(1, 2)), l, groups)
		hits, cuts := make([]Hit, groups*len(Mask{})), make([]int32, groups)
		b.Run(fmt.Sprintf("d=%d", l.Len()), func(b *testing.B) {
			for b.Loop() {
				l.Filter(hits, Pair{}, left, right, cuts)
			}
			b.ReportMetric(2*groups*Group*Group*float64(l.Len())*float64(b.N)/b.Elapsed().Seconds()/1e9, "Gop/s")
		})
	}
}
