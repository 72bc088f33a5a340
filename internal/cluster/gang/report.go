package gang

import (
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/timeleft"
	"github.com/geospec/geospec/pkg/graph"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const sharesEvery = 100 * time.Millisecond

// tallies is what each worker has done for a job, by id, as it last reported.
type tallies map[string]*geospecv1.WorkerShare

func (t tallies) set(worker string, tally *geospecv1.WorkerShare) {
	if tally != nil {
		tally.Worker, t[worker] = worker, tally
	}
}

// inherit adds the workers that only an earlier coordinator heard from.
func (t tallies) inherit(shares []*geospecv1.WorkerShare) {
	for _, share := range shares {
		if t[share.GetWorker()] == nil {
			t[share.GetWorker()] = share
		}
	}
}

func (t tallies) all() []*geospecv1.WorkerShare { return slices.Collect(maps.Values(t)) }

// shares describes the attempt's workers.
func (m *machine) shares() []*geospecv1.WorkerShare {
	shares := wire.Map(m.members, func(w *member) *geospecv1.WorkerShare { return proto.CloneOf(m.run.tallies[w.GetId()]) })
	size := graph.ShardSize(m.Rows())
	for _, run := range m.layout.Runs() {
		share := shares[run.Owner]
		share.Shards = append(share.Shards, &geospecv1.ShardRange{First: uint32(run.First / size), End: uint32((run.End + size - 1) / size)})
		share.Rows += uint32(run.Len())
	}
	for rank, entries := range m.entries {
		shares[rank].Entries = uint64(entries)
	}
	return shares
}

func (m *machine) Describe() *geospecv1.Run {
	run := proto.CloneOf(m.total)
	run.JobId, run.Workers, run.Shares, run.Recoveries = m.ID, uint32(len(m.members)), m.shares(), m.Host.Record().GetRecoveries()
	run.MemoryBytes, run.GraphReused = m.bytes+job.ProcessBytes, m.reused
	var tiers []string
	for _, w := range m.members {
		run.Threads += uint32(job.Threads(w.Worker, m.placement))
		tiers = append(tiers, w.GetKernel())
	}
	var cards, failures []string
	for _, tally := range m.run.tallies {
		run.BytesSent += tally.GetBytesSent()
		run.PairsTested += tally.GetPairsTested()
		cards, failures = append(cards, tally.GetGpu()), append(failures, tally.GetGpuError())
	}
	run.Kernel, run.Gpu, run.GpuError = distinct(tiers, ","), distinct(cards, ","), distinct(failures, "; ")
	return run
}

// distinct joins those of some words that are not empty, each once and in order.
func distinct(words []string, separator string) string {
	words = append(words, "")
	slices.Sort(words)
	return strings.Join(slices.Compact(words)[1:], separator)
}

// reporter is what an attempt remembers between reports of progress.
type reporter struct {
	*timeleft.Countdown

	phase    string
	shares   []*geospecv1.WorkerShare
	sharedAt time.Time
}

// forecast estimates the phases of the job on the attempt's workers.
func (m *machine) forecast() timeleft.Forecast {
	threads := 0
	for _, w := range m.members {
		threads += job.Threads(w.Worker, m.placement)
	}
	h := job.Hardware{Workers: len(m.members), Threads: threads / len(m.members), Kernel: kernel.Tier(m.members[0].GetKernel())}
	return m.Plan.Forecast(h, !m.placement.GetDiscardArrays())
}

// report passes on the algorithm's progress, with what only the cluster knows.
func (m *machine) report(p *geospecv1.Progress) {
	if m.replaying() && p.GetPhase() != job.PhaseGraph {
		p = &geospecv1.Progress{Phase: job.PhaseRecover, Fraction: float64(m.next) / float64(m.base.GetOperations())}
	}
	r, now := &m.reporter, time.Now()
	if now.Sub(r.sharedAt) >= sharesEvery || p.GetPhase() != r.phase {
		r.phase, r.shares, r.sharedAt = p.GetPhase(), m.shares(), now
	}
	p.Shares = r.shares
	p.Recoveries, p.Checkpoints = m.Host.Record().GetRecoveries(), max(m.total.GetCheckpoints(), m.base.GetRun().GetCheckpoints())
	r.Report(p)
}
