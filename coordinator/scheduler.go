package coordinator

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/cluster/admission"
	"github.com/geospec/geospec/internal/cluster/wire"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// plansAtOnce bounds the manifests that a new leader reads at a time.
const plansAtOnce = 8

// dealEvery is how often the grants are renewed while jobs wait, since time alone can give
// one its turn.
const dealEvery = 250 * time.Millisecond

// scheduler keeps a tenant for each job that has not ended, and their grants up to date.
type scheduler struct {
	*coordinator
	q        *queue
	planning chan struct{}
	kick     chan struct{}

	mu      sync.Mutex
	tenants []*tenant // oldest first, until each has freed its workers
	live    []*geospecv1.Worker
	listed  map[string]*geospecv1.Worker
	kept    map[string]*keptGraph // by key
	counted time.Time             // up to which the claims' times run
	stale   bool                  // the grants are
}

// schedule runs the queue's jobs until ctx ends.
func (c *coordinator) schedule(ctx context.Context, q *queue) error {
	s := &scheduler{coordinator: c, q: q, kept: make(map[string]*keptGraph), planning: make(chan struct{}, plansAtOnce), kick: make(chan struct{}, 1)}
	var running sync.WaitGroup
	defer running.Wait()
	for {
		live, changed := q.liveWorkers()
		for _, t := range s.refresh(live) {
			running.Go(func() { t.run(ctx) })
		}
		var again <-chan time.Time
		if s.anyWaits() {
			again = time.After(dealEvery)
		}
		select {
		case <-again:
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
	s.advance() // before the newcomers, who have not waited yet
	s.tenants = append(s.tenants, arrived...)
	if !slices.EqualFunc(live, s.live, func(a, b *geospecv1.Worker) bool { return proto.Equal(a, b) }) {
		s.live, s.listed = live, make(map[string]*geospecv1.Worker, len(live))
		for _, w := range live {
			s.listed[w.GetId()] = w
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

func (s *scheduler) anyWaits() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.tenants, func(t *tenant) bool { return t.claim.Place > 0 })
}

// advance brings the claims' times up to now, and returns the claims. The caller holds mu.
func (s *scheduler) advance() []*admission.Claim {
	claims, now := wire.Map(s.tenants, func(t *tenant) *admission.Claim { return &t.claim }), time.Now()
	admission.Advance(claims, now.Sub(s.counted).Seconds())
	s.counted = now
	return claims
}

// deal renews the grants, and tells of those that change. The caller holds mu.
func (s *scheduler) deal() {
	claims, before := s.advance(), make([]admission.Grant, len(s.tenants))
	for i, t := range s.tenants {
		t.claim.Cost, before[i] = t.job.PauseCost(), t.claim.Grant
		t.seekGraph()
	}
	admission.Deal(claims, s.live, s.limits())
	s.stale = false
	for i, t := range s.tenants {
		if !slices.Equal(t.claim.Workers, before[i].Workers) {
			t.offered.fire()
		}
		if t.claim.Waiting != before[i].Waiting || t.claim.Place != before[i].Place || t.claim.Wanted != before[i].Wanted {
			t.announce()
		}
	}
}

// change edits what the grants depend on.
func (s *scheduler) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.outdate()
}

// outdate has the grants renewed. The caller holds mu.
func (s *scheduler) outdate() {
	s.stale = true
	select {
	case s.kick <- struct{}{}:
	default:
	}
}
