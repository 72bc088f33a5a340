package gang

import (
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/linalg"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// runBatch has every member perform operations, and returns their results. Only a few
// members hear from the coordinator, and answer for the rest. A failure still comes
// through the session of the member that had it, and so needs no other to survive.
func (g *gang) runBatch(first uint64, ops []linalg.Op) ([][]float64, error) {
	request := &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Batch{Batch: wire.EncodeBatch(first, ops)}}
	heads := wire.RouteOf(wire.Coordinator, len(g.members)).Children
	for _, rank := range heads {
		g.members[rank].send(request)
	}
	responses, err := g.await(len(heads), nil)
	if err != nil {
		return nil, err
	}
	trees := make([]engine.Tree, len(ops))
	for _, rank := range heads {
		partials := responses[rank].GetPartials()
		if err := wire.AddPartials(trees, partials); err != nil {
			return nil, err
		}
		for i, tally := range partials.GetTallies() {
			g.tallies.set(g.members[rank+1+i].GetId(), tally)
		}
	}
	return engine.Totals(ops, trees), nil
}
