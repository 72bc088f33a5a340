package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func (m *Mask) has(i, k int) bool { return m[(i*Group+k)/64]>>((i*Group+k)%64)&1 == 1 }

// extremeCodes draws a row whose chunks all but exhaust the bounds. Many rows are
// parallel or opposite, so that their sums reach the ends of the 16-bit range.
func extremeCodes(rng *rand.Rand, l Layout) []int8 {
	codes := make([]int8, l.Len())
	style, sign := rng.IntN(3), 1-2*rng.IntN(2)
	for chunk := range slices.Chunk(codes, l.ChunkLen) {
		room := MaxChunkNorm * MaxChunkNorm
		for k := range chunk {
			var v int
			switch style {
			case 0:
				v = min(MaxCode, int(math.Sqrt(float64(room))))
			case 1:
				v = min(MaxCode, int(math.Sqrt(float64(room/(len(chunk)-k)))))
			default:
				most := min(MaxCode, int(math.Sqrt(float64(room))))
				v = rng.IntN(2*most+1) - most
			}
			chunk[k], room = int8(sign*v), room-v*v
		}
	}
	return codes
}

func packedGroups(rng *rand.Rand, l Layout, groups int) (rows [][]int8, left, right []byte) {
	left, right = make([]byte, groups*l.LeftBytes()), make([]byte, groups*l.RightBytes())
	for i := range groups * Group {
		rows = append(rows, extremeCodes(rng, l))
		l.Pack(left[i/Group*l.LeftBytes():], right[i/Group*l.RightBytes():], i%Group, rows[i])
	}
	return rows, left, right
}

func shiftedTotal(l Layout, x, y []int8) int {
	total := 0
	for c := range l.Chunks {
		sum := 0
		for k := c * l.ChunkLen; k < (c+1)*l.ChunkLen; k++ {
			sum += int(x[k]) * int(y[k])
		}
		total += sum >> l.Shift()
	}
	return total
}

func TestFilter(t *testing.T) {
	const groups = 3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, l := range []Layout{{1, 4}, {1, 8}, {1, 12}, {1, 64}, {1, 128}, {2, 4}, {3, 36}, {4, 64}, {5, 8}, {64, 32}} {
		rows, left, right := packedGroups(rng, l, groups)
		totals := make([]int, len(rows)*Group)
		for i := range totals {
			totals[i] = shiftedTotal(l, rows[i/Group], rows[i%Group])
		}
		low, high, some := int16(slices.Min(totals)), int16(slices.Max(totals)), int16(totals[40])
		cuts := []int16{math.MinInt16, low, low + 1, some, some + 1, 0, high, high + 1, math.MaxInt16}
		eachTier(t, func(t *testing.T) {
			for first := range len(cuts) - groups + 1 {
				masks := slices.Repeat([]Mask{{0xbad}}, groups+2)
				l.Filter(masks[1:groups+1], left, right, cuts[first:])
				if masks[0] != (Mask{0xbad}) || masks[groups+1] != (Mask{0xbad}) {
					t.Fatalf("%+v: wrote outside the masks", l)
				}
				for p, total := range totals {
					g, i, k := p/Group/Group, p/Group%Group, p%Group
					if cut := int(cuts[first+g]); masks[1+g].has(i, k) != (total >= cut) {
						t.Fatalf("%+v: wrong bit (%d, %d) in group %d, for total %d and cut %d", l, i, k, g, total, cut)
					}
				}
			}
		})
	}
}

func BenchmarkFilter(b *testing.B) {
	const groups = 64
	for _, l := range []Layout{{1, 32}, {1, 64}, {6, 64}, {32, 32}} {
		_, left, right := packedGroups(rand.New(rand.NewPCG(1, 2)), l, groups)
		masks, cuts := make([]Mask, groups), make([]int16, groups)
		b.Run(fmt.Sprintf("d=%d", l.Len()), func(b *testing.B) {
			eachTier(b, func(b *testing.B) {
				for b.Loop() {
					l.Filter(masks, left, right, cuts)
				}
				b.ReportMetric(2*groups*Group*Group*float64(l.Len())*float64(b.N)/b.Elapsed().Seconds()/1e9, "Gop/s")
			})
		})
	}
}
