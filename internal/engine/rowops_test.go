package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

func TestBlocksAreCombinedInOrderAndInPlace(t *testing.T) {
	const n = 301
	for width := 1; width <= linalg.BlockWidth; width++ {
		for _, shape := range [][2]int{{1, 1}, {5, 1}, {8, 8}, {19, 11}, {9, 3}} {
			rig := enginetest.Load(t, make(enginetest.Matrix, n))
			s, x := rig.Space, make(linalg.Tall, shape[0])
			for k := range x {
				x[k] = s.New(width)
				s.Random(x[k])
			}
			y := x[:shape[1]]
			before, m := rig.Read(t, x), s.Normals(x.Columns(), y.Columns())
			s.Mul(y, x, m)
			after := rig.Read(t, y)
			for i := range n {
				want := make([]float64, y.Columns())
				for k := range x.Columns() {
					for j := range want {
						want[j] = math.FMA(before.At(i, k), m.At(k, j), want[j])
					}
				}
				if got := after.RawRowView(i); !slices.Equal(got, want) {
					t.Fatalf("%v blocks of %d: row %d is %v, want %v", shape, width, i, got, want)
				}
			}
		}
	}
}
