package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const panelRows = 1 << 16

func checkProduct(t *testing.T, f *fence, width, yRows, xRows int, runs []Run) {
	t.Helper()
	var rows, cols []uint16
	for _, r := range runs {
		for range int(r.Last) + 1 {
			rows, cols = append(rows, r.Row), append(cols, uint16(f.rng.IntN(xRows)))
		}
	}
	y, x := f.values(yRows*width), f.values(xRows*width)
	for _, weights := range [][]float64{nil, f.values(len(cols))} {
		want := slices.Clone(y)
		for e, col := range cols {
			weight := 1.0
			if weights != nil {
				weight = weights[e]
			}
			for k := range width {
				sum := &want[int(rows[e])*width+k]
				*sum = math.FMA(weight, x[int(col)*width+k], *sum)
			}
		}
		Product(y, x, width, runs, cols, weights)
		f.check(t, fmt.Sprintf("%d runs of width %d, weighted %t", len(runs), width, weights != nil), y, want)

		whole, equal := f.wholes(len(x))
		Product(want, equal, width, runs, cols, weights)
		Product(y, whole, width, runs, cols, weights)
		f.check(t, fmt.Sprintf("%d runs of width %d on whole numbers", len(runs), width), y, want)
	}
}

// wholes returns the same numbers as both types.
func (f *fence) wholes(count int) ([]int32, []float64) {
	whole, equal := make([]int32, count), make([]float64, count)
	for i := range whole {
		whole[i] = int32(f.rng.Uint32())
		equal[i] = float64(whole[i])
	}
	return whole, equal
}

func TestProduct(t *testing.T) {
	eachWidth(t, func(t *testing.T, f *fence, count, width int) {
		runs := make([]Run, count)
		for i := range runs {
			runs[i] = Run{Row: uint16(f.rng.IntN(20)), Last: f.shortRun()}
		}
		checkProduct(t, f, width, 20, 50, runs)
	})
}

func (f *fence) shortRun() uint16 { return uint16(f.rng.IntN(1 << f.rng.IntN(7))) }

func TestProductLargestIndices(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		for _, width := range []int{1, 5, Width} {
			runs := []Run{{0, 0}, {math.MaxUint16, math.MaxUint16}, {1 << 15, 1 << 15}, {7, 2}}
			checkProduct(t, newFence(1, 0), width, panelRows, panelRows, runs)
		}
	})
}

func BenchmarkProduct(b *testing.B) {
	const rows = 1 << 14
	for _, width := range []int{8, 4, 1} {
		for _, mean := range []int{130, 13} {
			rng := rand.New(rand.NewPCG(1, 2))
			var runs []Run
			var cols []uint16
			for row := range rows {
				n := max(1, mean+int(rng.NormFloat64()*math.Sqrt(float64(mean))))
				runs = append(runs, Run{uint16(row), uint16(n - 1)})
				for range n {
					cols = append(cols, uint16(rng.Uint32()))
				}
				slices.Sort(cols[len(cols)-n:])
			}
			y, x := make([]float64, rows*width), slices.Repeat([]float64{1}, panelRows*width)
			for _, weights := range [][]float64{nil, slices.Repeat([]float64{2}, len(cols))} {
				b.Run(fmt.Sprintf("width=%d/run=%d/weighted=%t", width, mean, weights != nil), func(b *testing.B) {
					eachTier(b, func(b *testing.B) {
						for b.Loop() {
							Product(y, x, width, runs, cols, weights)
						}
						b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(len(cols)), "ns/entry")
					})
				})
			}
		}
	}
}

func TestFlatProduct(t *testing.T) {
	const yRows = 20
	x := newFence(1, 1).values(panelRows * Width)
	whole, equal := newFence(1, 1).wholes(len(x))
	eachWidth(t, func(t *testing.T, f *fence, count, width int) {
		entries := make([]Entry, count)
		for i := range entries {
			entries[i] = Entry{Row: uint16(f.rng.IntN(yRows)), Col: uint16(panelRows - 1 - f.rng.IntN(100))}
		}
		for _, weights := range [][]float64{nil, f.values(count)} {
			y := f.values(yRows * width)
			want := slices.Clone(y)
			for i, e := range entries {
				weight, sums := 1.0, want[int(e.Row)*width:][:width]
				if weights != nil {
					weight = weights[i]
				}
				for k := range sums {
					sums[k] = math.FMA(weight, x[int(e.Col)*width+k], sums[k])
				}
			}
			FlatProduct(y, x, width, entries, weights)
			f.check(t, fmt.Sprintf("%d entries of width %d, weighted %t", count, width, weights != nil), y, want)

			FlatProduct(want, equal, width, entries, weights)
			FlatProduct(y, whole, width, entries, weights)
			f.check(t, fmt.Sprintf("%d entries of width %d on whole numbers", count, width), y, want)
		}
	})
}

// Long runs of a single column are taken four at a time, unless a row repeats.
func TestProductOfLongRuns(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		eachSize(false, func(f *fence, count int) {
			runs := make([]Run, count)
			for i := range runs {
				runs[i] = Run{Row: uint16(f.rng.IntN(12)), Last: uint16(12 + f.rng.IntN(200))}
			}
			checkProduct(t, f, 1, 12, 50, runs)
		})
	})
}
