package gang

import (
	"cmp"
	"slices"

	"github.com/geospec/geospec/internal/cluster/gang/rules"
	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/pkg/linalg"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// place opens the sessions and deals out the shards.
func (m *machine) place(bytes uint64) error {
	held, err := m.open(len(m.members), bytes)
	if err != nil {
		return err
	}
	if err := m.recall(m.ctx); err != nil {
		return err
	}
	m.bytes = bytes
	if fits, err := m.reserve(linalg.Tall(wire.Map(m.base.GetBlocks(), wire.DecodeBlock)).Columns()); !fits {
		return cmp.Or(err, errMove)
	}
	return m.deal(len(m.members), held)
}

// open sets memory aside on the first so many members, and returns what all of them hold.
func (m *machine) open(takers int, bytes uint64) ([]rules.Held, error) {
	responses, err := m.ask(func(to *member) *workerv1.SessionRequest {
		open := &workerv1.Open{Attempt: m.attemptID(), Spec: m.Plan.Spec, KeptGraph: m.inherited.Key}
		if to.rank < takers {
			open.MemoryBytes = bytes
		}
		return &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Open{Open: open}}
	}, nil)
	return wire.Map(responses, func(response *workerv1.SessionResponse) rules.Held {
		return rules.Held{Owned: wire.DecodeShards(response.GetHeld().GetOwned()), Built: wire.DecodeShards(response.GetHeld().GetBuilt())}
	}), err
}

// deal ranks the members, and shares the shards among the first so many.
func (m *machine) deal(takers int, held []rules.Held) error {
	m.layout = m.Plan.Layout(takers)
	dealing := rules.Deal(m.layout, held, rules.Graph{Known: m.graph != nil, Inherited: m.inherited.Key != "", Merged: m.Plan.Spec.GetGraph() != nil})
	if m.graph == nil && dealing.Known {
		m.graph, m.reused = m.inherited.figures, true
	}
	m.inherited = Kept{}
	m.Host.Built(dealing.Whole)

	m.members = wire.Map(dealing.Order, func(worker int) *member { return m.members[worker] })
	var peers []*workerv1.Peer
	for rank, member := range m.members {
		member.rank = rank
		peers = append(peers, &workerv1.Peer{Id: member.GetId(), Address: member.GetAddress()})
	}
	var holders []int32
	if m.epoch > 1 || slices.Max(dealing.Holders) != engine.Nobody {
		holders = wire.Map(dealing.Holders, func(holder int) int32 { return int32(holder) })
	}
	owners := wire.Map(m.layout.Owners, func(owner int) uint32 { return uint32(owner) })
	_, err := m.ask(func(to *member) *workerv1.SessionRequest {
		return &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Place{Place: &workerv1.Place{
			Owners: owners, Holders: holders, Peers: peers, Rank: uint32(to.rank),
			Threads: uint32(job.Threads(to.Worker, m.placement)), SkipComponents: m.graph != nil,
		}}}
	}, nil)
	return err
}
