package graph_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/geospec/geospec/pkg/graph"
)

// scatteredRows has rows of very different lengths, some empty, with entries in the
// listed panels.
func scatteredRows(r *rand.Rand, first, count int, panels []int, weighted bool) graph.CSR {
	c := graph.CSR{First: first, Offsets: []int{0}}
	for range count {
		var cols []uint32
		for range r.IntN(1<<r.IntN(9)) * min(len(panels), 1) {
			cols = append(cols, uint32(panels[r.IntN(len(panels))]*graph.PanelSize+300+r.IntN(500)))
		}
		slices.Sort(cols)
		c.Cols = append(c.Cols, slices.Compact(cols)...)
		c.Offsets = append(c.Offsets, len(c.Cols))
	}
	for i := 0; weighted && i < len(c.Cols); i++ {
		c.Weights = append(c.Weights, r.NormFloat64())
	}
	return c
}

func TestABandHasTheBitsOfItsShardsAndGivesThemBack(t *testing.T) {
	const panels, width, count = 4, 4, 256
	r := rand.New(rand.NewPCG(1, 2))
	exact, whole := make([]float64, panels*graph.PanelSize*width), make([]int32, panels*graph.PanelSize*width)
	for i := range exact {
		exact[i], whole[i] = r.NormFloat64(), int32(r.Uint32())
	}
	products := func(m graph.Multiplier) (all [][]float64) {
		_, rows := m.Span()
		for i, terms := range []graph.Terms{graph.AllEntries, graph.OffDiagonal, graph.SquaredEntries, graph.AllEntries} {
			x := func(panel int) graph.Operand {
				if i == 3 {
					return graph.NewOperand(whole[panel*graph.PanelSize*width:], width)
				}
				return graph.NewOperand(exact[panel*graph.PanelSize*width:], width)
			}
			y := make([]float64, rows*width)
			m.AddProduct(y, 2, panels, x, terms)
			m.AddProduct(y, 0, 2, x, terms)
			all = append(all, y)
		}
		return all
	}
	for _, weighted := range []bool{false, true} {
		for own, used := range [panels][]int{{0, 1, 2, 3}, {0, 2, 3}, {}, {0, 3}} {
			var shards []*graph.Rows
			want := make([][]float64, 4)
			for i := range 6 { // of which the first three have entries on the diagonal
				first := own*graph.PanelSize + (1+i)*count
				shards = append(shards, graph.NewRows(scatteredRows(r, first, count, used[min(i%2, len(used)):], weighted && i != 1)))
				for kind, y := range products(shards[i]) {
					want[kind] = append(want[kind], y...)
				}
			}
			band := graph.NewBand(shards)
			if got := products(band); !reflect.DeepEqual(got, want) || own == 0 && slices.Equal(got[0], got[1]) {
				t.Errorf("panel %d, weighted %t: the products differ, or the diagonal is empty", own, weighted)
			}
			if !reflect.DeepEqual(band.Shards(), shards) {
				t.Errorf("panel %d, weighted %t: the shards have changed", own, weighted)
			}
		}
	}
}
