package gang

import (
	"slices"
	"time"

	"github.com/geospec/geospec/internal/cluster/gang/rules"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// watch follows the job's offer during an attempt. It fails the attempt when a worker
// stops renewing its lease, and tells the solver when one leaves or joins.
func (m *machine) watch(workers []*geospecv1.Worker) {
	var settling <-chan time.Time
	for settled := false; ; {
		offer, changed := m.Host.Offer()
		for _, w := range workers {
			if !m.Host.Listed(w.GetId()) {
				m.fail(lost(w, "it stopped renewing its lease in etcd"))
			}
		}
		change := m.compare(workers, offer.Workers)
		m.change.Store(int32(change))
		if m.loading.Load() && rules.WhileBuilding(change, settled, m.Plan.Joins()) == rules.Move {
			m.fail(errMove)
		}
		if change == rules.Unchanged {
			settling = nil
		} else if settling == nil {
			settling = time.After(rules.SettleTime)
		}
		select {
		case <-settling:
			settling, settled = nil, true
		case <-changed:
			settled = false
		case <-m.ctx.Done():
			return
		}
	}
}

// compare counts newcomers only once they all answer.
func (m *machine) compare(workers, offered []*geospecv1.Worker) rules.Change {
	if len(without(workers, offered)) > 0 {
		return rules.Shrunk
	}
	if newcomers := without(offered, workers); len(newcomers) > 0 {
		m.change.Store(int32(rules.Unchanged)) // since a probe can take seconds
		if contacts := m.roster.reach(m.ctx, newcomers); contacts != nil {
			hangUp(contacts)
			return rules.Grown
		}
	}
	return rules.Unchanged
}

func without(workers, others []*geospecv1.Worker) []*geospecv1.Worker {
	ids := make(map[string]bool, len(others))
	for _, w := range others {
		ids[w.GetId()] = true
	}
	return slices.DeleteFunc(slices.Clone(workers), func(w *geospecv1.Worker) bool { return ids[w.GetId()] })
}
