package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

func TestSingleColumnsAreCombinedInOrderAndInPlace(t *testing.T) {
	const n = 301
	for _, shape := range [][2]int{{8, 8}, {19, 11}, {24, 16}, {9, 3}} {
		rig := enginetest.Load(t, make(enginetest.Matrix, n))
		s, x := rig.Space, make(linalg.Tall, shape[0])
		for k := range x {
			x[k] = s.New(1)
			s.Random(x[k])
		}
		before, m, y := rig.Read(t, x), s.Normals(shape[0], shape[1]), x[:shape[1]]
		s.Mul(y, x, m)
		after := rig.Read(t, y)
		for i := range n {
			want := make([]float64, len(y))
			for k := range x {
				for j := range y {
					want[j] = math.FMA(before.At(i, k), m.At(k, j), want[j])
				}
			}
			if got := after.RawRowView(i); !slices.Equal(got, want) {
				t.Fatalf("%v: row %d is %v, want %v", shape, i, got, want)
			}
		}
	}
}
