package admission

import (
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
	tie                    int // to the job for which workers are being chosen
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
	alike     int   // seats with its memory and threads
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
			if w.GetMemoryBytes() == t.largest.GetMemoryBytes() && w.GetThreads() == t.largest.GetThreads() {
				t.alike++
			}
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
// A job that runs keeps its workers, and takes free ones that make it faster. One that waits
// only for its turn holds back the later jobs that could delay it. It may have running jobs
// paused, and so may the first that is cramped. One that the cluster cannot run at all holds
// back none.
func Deal(claims []*Claim, live []*geospecv1.Worker, limits Limits) {
	t, line := newTable(live, limits), lineUp(claims)
	for _, c := range line {
		t.occupy(c.Claim, 1)
	}
	t.countWanted(line)
	held, pressed, lending := map[bool]bool{}, map[bool]bool{}, map[bool]bool{} // by whether a job is small
	place := 0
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
		if len(c.Workers) > 0 && !pressed[small] {
			enough := c.width(t.largest, t.usableSeats(c.Claim), cramped)
			if pressed[small] = len(c.Workers) < enough; pressed[small] && len(t.makeWay(c, line, enough)) > 0 {
				held[small], held[!small] = true, true
				clear(lending)
			}
		}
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
		leaving := t.makeWay(c, line, 1)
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
		return t.widest(c, memoryOnly) == 0 || t.crowded(c)
	}
	return t.widest(c, largeJobs) > 0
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
	whole := !slices.ContainsFunc(c.Workers, func(w *geospecv1.Worker) bool { return !t.usable(c, w.GetId()) })
	if whole && !c.Grown && len(c.Workers) > 0 && len(c.Workers) == c.width(t.largest, t.usableSeats(c), nearBest) {
		return
	}
	chosen := t.choose(c)
	if c.awaitsItsOwn(len(chosen.Workers)) {
		return
	}
	// Its own workers come first among those chosen.
	keeps := len(chosen.Workers) > len(c.Workers) && !slices.ContainsFunc(chosen.Workers[:len(c.Workers)], func(w *geospecv1.Worker) bool {
		return !slices.ContainsFunc(c.Workers, func(own *geospecv1.Worker) bool { return own.GetId() == w.GetId() })
	})
	if !whole || keeps || c.Grown {
		c.Lodging, c.Grown = chosen, false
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
