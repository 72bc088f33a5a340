package job

import (
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// productBytes estimates the buffers of a product on so many engines: those that the
// engines share in proportion to their rows, and those that each has.
func (p *Plan) productBytes(engines int) (shared, each float64) {
	if engines <= 1 || p.Spec.GetGenerate() != nil {
		return 0, 0
	}
	n := float64(p.Rows)
	return float64(engines) * p.pullBytes(),
		2*8*linalg.BlockWidth*min(n, graph.PanelSize) + float64(engines)*min(4<<20, 64*n/float64(engines))
}

// flatBytes estimates the copy of very sparse rows that a run in one process multiplies by.
func (p *Plan) flatBytes() float64 {
	fewest, weighted := 0.9*p.entries(), false // by chance
	if p.Spec.GetGraph() != nil {
		fewest, weighted = p.entries()/2, p.Dataset.Rules().Weighted // a file may list an edge from both ends
	}
	if p.Spec.GetGenerate() != nil || !graph.FlatPays(p.Rows, fewest) {
		return 0
	}
	return graph.FlatBytes(p.Rows, p.entries(), weighted)
}
