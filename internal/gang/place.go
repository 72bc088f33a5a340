package gang

import (
	"cmp"
	"slices"
	"time"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/wire"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// How the offer differs from the attempt's workers.
const (
	unchanged int32 = iota
	grown
	shrunk
)

// settleTime lets workers that start together join together.
const settleTime = time.Second

// place opens the sessions and deals out the shards.
//
// Every layout is of contiguous, balanced runs, so that a product needs no more memory
// or traffic after a failure than before. Built shards move to their new owners, which
// costs about as much as a few products.
func (m *machine) place(bytes uint64) error {
	responses, err := m.broadcast(&workerv1.SessionRequest{Request: &workerv1.SessionRequest_Open{Open: &workerv1.Open{
		Attempt: &workerv1.Attempt{Job: m.ID, Epoch: m.epoch}, Spec: m.Plan.Spec, MemoryBytes: bytes,
	}}})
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
	held := wire.Map(responses, (*workerv1.SessionResponse).GetHeld)
	places := positions(held, graph.ShardCount(m.Plan.Rows))
	slices.SortStableFunc(m.members, func(a, b *member) int { return places[a.rank] - places[b.rank] })
	m.layout = m.Plan.Layout(len(m.members))

	var (
		peers   []*workerv1.Peer
		holders []int32
	)
	if m.epoch > 1 {
		holders = slices.Repeat([]int32{engine.Nobody}, len(m.layout.Owners))
	}
	// What merging a file's entries changed is counted only as all rows are built.
	reusable := m.graph != nil || m.Plan.Spec.GetGraph() == nil
	for rank, member := range m.members {
		for _, built := range held[member.rank].GetBuilt() {
			for shard := built.GetFirst(); shard < built.GetEnd() && reusable; shard++ {
				if holders[shard] == engine.Nobody || m.layout.Owners[shard] == rank {
					holders[shard] = int32(rank)
				}
			}
		}
		member.rank = rank
		peers = append(peers, &workerv1.Peer{Id: member.GetId(), Address: member.GetAddress()})
	}
	owners := wire.Map(m.layout.Owners, func(owner int) uint32 { return uint32(owner) })
	_, err = m.ask(func(to *member) *workerv1.SessionRequest {
		return &workerv1.SessionRequest{Request: &workerv1.SessionRequest_Place{Place: &workerv1.Place{
			Owners: owners, Holders: holders, Peers: peers, Rank: uint32(to.rank),
			Threads: uint32(job.Threads(to.Worker, m.placement)), SkipComponents: m.graph != nil,
		}}}
	}, nil)
	return err
}

// positions orders the workers so that few shards move: each keeps its place, and
// newcomers fill the gaps that others have left.
func positions(held []*workerv1.Held, shards int) []int {
	owned := make([]bool, shards)
	for _, h := range held {
		for _, r := range h.GetOwned() {
			for shard := r.GetFirst(); shard < r.GetEnd(); shard++ {
				owned[shard] = true
			}
		}
	}
	var gaps []int
	for shard := range owned {
		if !owned[shard] && (shard == 0 || owned[shard-1]) {
			gaps = append(gaps, shard)
		}
	}
	return wire.Map(held, func(h *workerv1.Held) (place int) {
		switch {
		case len(h.GetOwned()) > 0:
			return int(h.GetOwned()[0].GetFirst())
		case len(gaps) > 0:
			place, gaps = gaps[0], gaps[1:]
			return place
		default:
			return shards
		}
	})
}

// watch follows the job's offer during an attempt. It fails the attempt when a worker
// stops renewing its lease, and asks for a move when one leaves or joins.
func (m *machine) watch(workers []*geospecv1.Worker) {
	var settled <-chan time.Time
	for {
		offer, changed := m.Host.Offer()
		for _, w := range workers {
			if !m.Host.Listed(w.GetId()) {
				m.fail(lost(w, "it stopped renewing its lease in etcd"))
			}
		}
		newcomers := without(offer.Workers, workers)
		if len(without(workers, offer.Workers)) > 0 {
			if m.change.Store(shrunk); m.loading.Load() {
				m.fail(errMove)
			}
		} else if m.change.Store(unchanged); len(newcomers) > 0 {
			if contacts := m.roster.reach(m.ctx, newcomers); contacts != nil {
				hangUp(contacts)
				m.change.Store(grown)
			}
		}
		if m.change.Load() == unchanged {
			settled = nil
		} else if settled == nil {
			settled = time.After(settleTime)
		}
		select {
		case <-settled:
			// A join keeps its finished pieces, so any moment in it is a safe point.
			if settled = nil; m.loading.Load() && (m.Plan.Joins() || m.change.Load() == shrunk) {
				m.fail(errMove)
			}
		case <-changed:
		case <-m.ctx.Done():
			return
		}
	}
}

func without(workers, others []*geospecv1.Worker) []*geospecv1.Worker {
	ids := make(map[string]bool, len(others))
	for _, w := range others {
		ids[w.GetId()] = true
	}
	return slices.DeleteFunc(slices.Clone(workers), func(w *geospecv1.Worker) bool { return ids[w.GetId()] })
}
