package coordinator

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/admission"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// plansAtOnce bounds the manifests that a new leader reads at a time.
const plansAtOnce = 8

// scheduler keeps a tenant for each job that has not ended, and their grants up to date.
type scheduler struct {
	*coordinator
	q        *queue
	planning chan struct{}
	kick     chan struct{}

	mu      sync.Mutex
	tenants []*tenant // oldest first, until each has freed its workers
	live    []*geospecv1.Worker
	listed  map[string]bool
	stale   bool // the grants are
}

// schedule runs the queue's jobs until ctx ends.
func (c *coordinator) schedule(ctx context.Context, q *queue) error {
	s := &scheduler{coordinator: c, q: q, planning: make(chan struct{}, plansAtOnce), kick: make(chan struct{}, 1)}
	var running sync.WaitGroup
	defer running.Wait()
	for {
		live, changed := q.liveWorkers()
		for _, t := range s.refresh(live) {
			running.Go(func() { t.run(ctx) })
		}
		select {
		case <-changed:
		case <-s.kick:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// refresh takes in the workers and the queue, and returns the tenants that are new.
func (s *scheduler) refresh(live []*geospecv1.Worker) (arrived []*tenant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := make(map[*entry]bool, len(s.tenants))
	for _, t := range s.tenants {
		known[t.entry] = true
	}
	for _, e := range s.q.entries() {
		if !known[e] {
			arrived = append(arrived, newTenant(s, e))
		}
	}
	s.tenants = append(s.tenants, arrived...)
	if !slices.EqualFunc(live, s.live, func(a, b *geospecv1.Worker) bool { return proto.Equal(a, b) }) {
		s.live, s.listed = live, make(map[string]bool, len(live))
		for _, w := range live {
			s.listed[w.GetId()] = true
		}
		for _, t := range s.tenants {
			if len(t.claim.Workers) > 0 {
				t.offered.fire()
			}
		}
	}
	s.deal()
	return arrived
}

// deal renews the grants, and tells of those that change. The caller holds mu.
func (s *scheduler) deal() {
	claims, before := make([]*admission.Claim, len(s.tenants)), make([]admission.Grant, len(s.tenants))
	for i, t := range s.tenants {
		claims[i], before[i] = &t.claim, t.claim.Grant
	}
	admission.Deal(claims, s.live, s.limits())
	s.stale = false
	for i, t := range s.tenants {
		if !slices.Equal(t.claim.Workers, before[i].Workers) {
			t.offered.fire()
		}
		if t.claim.Waiting != before[i].Waiting || t.claim.Wanted != before[i].Wanted {
			t.announce()
		}
	}
}

// change edits what the grants depend on.
func (s *scheduler) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.stale = true
	select {
	case s.kick <- struct{}{}:
	default:
	}
}
