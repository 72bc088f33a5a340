package graph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/pkg/graph"
)

// scatteredRows has rows of very different lengths, some empty, with entries in the
// listed panels and none on the diagonal.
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

func TestAFlatProductHasTheBitsOfOneByPanels(t *testing.T) {
	const panels, width, count = 4, 2, 256
	r := rand.New(rand.NewPCG(1, 2))
	x := make([]float64, panels*graph.PanelSize*width)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	for _, weighted := range []bool{false, true} {
		var shards []*graph.Rows
		for own, used := range [panels][]int{{0, 1, 2, 3}, {0, 2, 3}, {}, {0, 1}} {
			for i := range 6 { // whose rows lie past all the columns
				first := own*graph.PanelSize + (4+i)*count
				shards = append(shards, graph.NewRows(scatteredRows(r, first, count, used[min(i%2, len(used)):], weighted && i != 1)))
			}
		}
		flat := graph.NewFlat(shards, 4, func(count int) []uint32 { return make([]uint32, count) })
		got, want := slices.Clone(x), slices.Clone(x)
		for _, rows := range shards {
			own := rows.First / graph.PanelSize
			y := want[rows.First*width:][:count*width]
			clear(y)
			for step := range panels {
				panel := (own + step) % panels
				rows.AddProduct(y, panel, x[panel*graph.PanelSize*width:], width)
			}
		}
		if bands := flat.Bands(); bands <= panels || bands >= len(shards) {
			t.Errorf("%d bands: they should split some panels and join some shards", bands)
		}
		for band := range flat.Bands() {
			if flat.Fill(band) {
				t.Errorf("band %d is said to have a diagonal", band)
			}
			flat.Product(got, x, width, band)
		}
		if !slices.Equal(got, want) {
			t.Errorf("weighted %t: the products differ", weighted)
		}
	}
}

func TestFlatFindsADiagonalEntry(t *testing.T) {
	const first = graph.PanelSize + 256
	rows := graph.NewRows(graph.CSR{First: first, Offsets: []int{0, 1, 3}, Cols: []uint32{first + 1, 1, first + 1}})
	if !graph.NewFlat([]*graph.Rows{rows}, 1, func(count int) []uint32 { return make([]uint32, count) }).Fill(0) {
		t.Error("it was missed")
	}
}
