package admission

import (
	"cmp"
	"slices"

	"github.com/geospec/geospec/internal/engine"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// SmallSlots is how many small jobs a worker runs beside its one large job, unless it
// has more threads than that.
const SmallSlots = 4

// seat is a worker, and the jobs on it.
type seat struct {
	*geospecv1.Worker
	large, small           int
	largeBytes, smallBytes uint64
}

// presence says whose load a job takes into account.
type presence int

const (
	nobody presence = iota
	largeJobs
	memoryOnly // of all jobs, as if there were slots without end
	allJobs
)

// free returns the memory that is left for a job, which is 0 without a slot.
func (s *seat) free(small bool, others presence) uint64 {
	taken := uint64(0)
	if others >= largeJobs {
		if taken += s.largeBytes; !small && s.large > 0 && others != memoryOnly {
			return 0
		}
	}
	if others >= memoryOnly {
		if taken += s.smallBytes; others == allJobs && small && s.small >= max(SmallSlots, int(s.GetThreads())) {
			return 0
		}
	}
	return room(s.Worker) - min(room(s.Worker), taken)
}

// table is the workers that can take jobs.
type table struct {
	seats     []*seat
	byID      map[string]*seat
	largest   *geospecv1.Worker
	otherwise int   // workers of another numerics version
	central   int64 // the bytes that running jobs have on the coordinator
	limits    Limits
}

func newTable(live []*geospecv1.Worker, limits Limits) *table {
	t := &table{limits: limits, byID: make(map[string]*seat), largest: largest(live)}
	for _, w := range live {
		if w.GetNumerics() != engine.Numerics {
			t.otherwise++
		} else if !w.GetLeaving() {
			t.seats = append(t.seats, &seat{Worker: w})
			t.byID[w.GetId()] = t.seats[len(t.seats)-1]
		}
	}
	return t
}

// occupy adds a claim's load to its workers, or with a sign of −1 takes it off.
func (t *table) occupy(c *Claim, sign int) {
	if len(c.Workers)+len(c.Using.Workers) == 0 {
		return
	}
	t.central += int64(sign) * int64(c.Needs.Central)
	loads := make(map[string]uint64, len(c.Workers))
	for _, lodging := range []Lodging{c.Lodging, c.Using} {
		for _, w := range lodging.Workers {
			loads[w.GetId()] = max(loads[w.GetId()], lodging.Bytes)
		}
	}
	for id, load := range loads {
		bytes := uint64(sign) * load // which wraps round to subtract
		if s := t.byID[id]; s == nil {
			continue
		} else if c.Needs.small() {
			s.small, s.smallBytes = s.small+sign, s.smallBytes+bytes
		} else {
			s.large, s.largeBytes = s.large+sign, s.largeBytes+bytes
		}
	}
}

// crowded reports whether the coordinator lacks the memory for one more job.
func (t *table) crowded(c *Claim) bool {
	return t.limits.Central > 0 && t.central > 0 && float64(t.central)+c.Needs.Central > float64(t.limits.Central)
}

// Deal brings the grants up to date. The claims are oldest first.
//
// A job that runs keeps its workers, and takes any others that are free. One that waits
// only for its turn holds back the later jobs that could delay it, and may have running
// jobs paused. One that the cluster cannot run at all holds back none.
func Deal(claims []*Claim, live []*geospecv1.Worker, limits Limits) {
	t, line := newTable(live, limits), lineUp(claims)
	for _, c := range line {
		t.occupy(c.Claim, 1)
	}
	t.countWanted(line)
	held, place := map[bool]bool{}, 0 // by whether a job is small
	lending := map[bool]bool{}
	for _, c := range line {
		small := c.Needs.small()
		trial, waited := c.onTrial(), len(c.Workers) == 0
		t.occupy(c.Claim, -1)
		if crowded := t.crowded(c.Claim); crowded && c.Grown {
			c.Lodging, c.Grown = Lodging{}, false
		} else if len(c.Workers) > 0 || (!held[small] || lending[small]) && !c.early && !crowded {
			t.grant(c.Claim)
		}
		c.borrowed = len(c.Workers) > 0 && (trial || held[small] && (waited || c.borrowed))
		t.occupy(c.Claim, 1)
		if c.Waiting, c.Place, c.stuck = "", 0, false; len(c.Workers) > 0 {
			continue
		}
		if c.Waiting = t.obstacle(c.Claim); c.Waiting != "" {
			c.stuck = true
			continue
		}
		place++
		lending[small] = false // which spares a long queue a search for each job
		if c.Place, c.Waiting = place, "waiting for earlier jobs to get their workers"; held[small] || c.early {
			continue
		}
		held[small] = true
		leaving := t.makeWay(c, line)
		c.Waiting = waitingFor(c, leaving, line)
		lending[small] = len(leaving) == 0 && t.lends(c, line)
		if len(leaving) > 0 || t.vies(c.Claim) {
			held[!small], lending[!small] = true, false
		}
	}
}

// vies reports whether a waiting job would be delayed by more jobs of the other size. Only
// memory is common to both.
func (t *table) vies(c *Claim) bool {
	if c.Needs.small() {
		beside, _ := t.fit(c, memoryOnly)
		return len(beside) == 0 || t.crowded(c)
	}
	withoutSmall, _ := t.fit(c, largeJobs)
	return len(withoutSmall) > 0
}

// countWanted sets the workers that each job adds to the cluster's demand.
func (t *table) countWanted(line []*contender) {
	smallJobs := 0
	for _, c := range line {
		c.Wanted = c.Needs.least()
		if fewest, holds := c.Needs.fewest(t.largest); holds {
			c.Wanted = max(c.Wanted, fewest)
		}
		if c.Needs.small() && c.Wanted == 1 {
			if smallJobs++; smallJobs%SmallSlots != 1 {
				c.Wanted = 0
			}
		}
	}
}

func (t *table) grant(c *Claim) {
	workers, bytes := t.fit(c, allJobs)
	if c.awaitsItsOwn(len(workers)) {
		return
	}
	whole := !slices.ContainsFunc(c.Workers, func(w *geospecv1.Worker) bool { return !t.usable(c, w.GetId()) })
	keeps := len(workers) > len(c.Workers) && !slices.ContainsFunc(c.Workers, func(w *geospecv1.Worker) bool {
		return !slices.ContainsFunc(workers, func(chosen *geospecv1.Worker) bool { return chosen.GetId() == w.GetId() })
	})
	if !whole || keeps || c.Grown {
		c.Workers, c.Bytes, c.Grown = workers, bytes, false
	}
	if len(c.Workers) > 0 {
		c.left = nil
	}
}

func (t *table) usable(c *Claim, id string) bool { return t.byID[id] != nil && c.Avoided[id] == "" }

func (c *Claim) least() int {
	if c.Begun {
		return 1
	}
	return c.Needs.least()
}

// fit returns as many workers as can hold equal shares of a job, and the size of a share.
func (t *table) fit(c *Claim, others presence) ([]*geospecv1.Worker, uint64) {
	small, least, most := c.Needs.small(), min(c.least(), c.Needs.most()), c.Needs.most()
	seats := slices.DeleteFunc(slices.Clone(t.seats), func(s *seat) bool { return !t.usable(c, s.GetId()) })
	if len(seats) < c.least() {
		return nil, 0
	}
	if small && c.Needs.Rows <= fewVertices && c.Needs.Placement.GetMaxWorkers() == 0 {
		most, _ = c.Needs.fewest(t.largest)
	}
	own := make(map[string]int)
	for _, w := range slices.Concat(c.Workers, c.left) {
		own[w.GetId()] = 1
	}
	slices.SortStableFunc(seats, func(a, b *seat) int {
		return cmp.Or(own[b.GetId()]-own[a.GetId()], a.large+a.small-b.large-b.small, cmp.Compare(b.free(small, others), a.free(small, others)))
	})
	for count := min(most, len(seats)); count >= least; {
		var chosen []*geospecv1.Worker
		share := uint64(0)
		for _, s := range seats {
			if need := c.Needs.bytes(count, s.Worker); len(chosen) < count && max(need, 1) <= s.free(small, others) {
				chosen, share = append(chosen, s.Worker), max(share, need)
			}
		}
		if len(chosen) == count {
			return chosen, share
		}
		// One worker alone needs no buffers, so it may hold what two cannot.
		count = min(count-1, max(len(chosen), 1))
	}
	return nil, 0
}
