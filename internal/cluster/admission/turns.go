package admission

import (
	"cmp"
	"math"
	"slices"
)

// The times are in seconds.
const (
	// A job goes before those that are so many times as long, and may take their workers.
	muchLonger = 8

	// A job is paused only after a turn that is this long, and so many times what the
	// pause will cost it.
	leastTurn, turnPerCost = 2, 4

	// The oldest job waits this long for shorter ones. It then has a turn of its own, as
	// long as its wait and up to the same length.
	patience = 20

	// Estimates can be far too long. So the newest job goes out of turn once it has waited
	// trialAfter, unless its graph alone takes trialBuilding.
	trialAfter, trialBuilding = 3, 10

	// borrowedTurn is the least of a job that runs out of turn.
	borrowedTurn = 4
)

// Cost is the seconds that a pause would add to a job.
type Cost struct {
	Kept    float64 // if its graph stays in its workers' memory
	Evicted float64 // if it does not
}

// Times are what a job has had, in seconds.
type Times struct {
	Served float64 // on workers, in all
	Turn   float64 // on workers, since it last had none
	Waited float64 // without workers, up to now or to the start of its turn
}

// Advance lets so many seconds pass.
func Advance(claims []*Claim, seconds float64) {
	for _, c := range claims {
		switch {
		case len(c.Workers) > 0:
			c.Served, c.Turn = c.Served+seconds, c.Turn+seconds
		case c.Turn > 0:
			c.Turn, c.Waited = 0, seconds
		default:
			c.Waited += seconds
		}
	}
}

// contender is a claim, and how it stands against the others.
type contender struct {
	*Claim
	age      int // 0 for the oldest
	priority int32
	length   float64 // the estimate, unless this job or one like it has run for longer
	class    int     // of length

	// These hold among the jobs of its size and priority that can run.
	oldest, newest bool

	// early says that the needs of an older job are not known yet.
	early bool
}

func (c *contender) overdue() bool { return c.oldest && len(c.Workers) == 0 && c.Waited >= patience }

func (c *contender) onTrial() bool {
	return c.newest && len(c.Workers) == 0 && !c.Begun && c.Waited >= trialAfter && c.Needs.Building < trialBuilding
}

// lineUp returns the claims whose needs are known, in the order in which they get workers.
func lineUp(claims []*Claim) []*contender {
	type group struct {
		small    bool
		priority int32
	}
	line, newest, early := make([]*contender, 0, len(claims)), make(map[group]*contender), false
	served := make(map[float64]float64) // by estimate, which only jobs that are alike share
	for age, claim := range claims {
		if claim.Needs == nil {
			early = true
			continue
		}
		c := &contender{Claim: claim, age: age, priority: claim.Needs.Placement.GetPriority(), early: early}
		if g := (group{c.Needs.small(), c.priority}); !c.stuck {
			c.oldest, newest[g] = newest[g] == nil, c
		}
		line, served[c.Needs.Seconds] = append(line, c), max(served[c.Needs.Seconds], c.Served)
	}
	for _, c := range newest {
		c.newest = true
	}
	for _, c := range line {
		c.length = max(c.Needs.Seconds, served[c.Needs.Seconds], 1e-3)
		switch c.class = int(math.Floor(math.Log(min(c.length, 1e30)) / math.Log(muchLonger))); {
		case c.overdue():
			c.class = math.MinInt
		case c.onTrial():
			c.class = math.MinInt + 1
		}
	}
	slices.SortFunc(line, func(a, b *contender) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.class, b.class), a.age-b.age)
	})
	return line
}

// displaces reports whether c may have a running job paused. evicts says that c needs its
// memory too.
func (c *contender) displaces(running *contender, evicts bool) bool {
	if c.priority != running.priority {
		return c.priority > running.priority
	}
	cost := running.Cost.Kept
	if evicts {
		cost = running.Cost.Evicted
	}
	turn := max(leastTurn, turnPerCost*cost)
	if running.oldest {
		turn = max(turn, min(running.Waited, patience))
	}
	if running.borrowed {
		return running.Turn >= max(turn, borrowedTurn)
	}
	return running.Turn >= turn && (c.overdue() || c.onTrial() || running.length >= muchLonger*c.length)
}

// lends reports whether later jobs may run out of turn while c waits. They may for as long as it
// could not run without them either.
func (t *table) lends(c *contender, line []*contender) bool {
	for _, other := range line {
		if other.borrowed {
			t.occupy(other.Claim, -1)
			defer t.occupy(other.Claim, 1)
		}
	}
	return t.widest(c.Claim, allJobs) == 0
}

// makeWay takes their grants from as few jobs as give c enough workers, if c may displace
// that many. It returns the jobs whose leaving c now waits for.
func (t *table) makeWay(c *contender, line []*contender, enough int) (leaving []*contender) {
	evicts := t.widest(c.Claim, memoryOnly) < enough
	for _, other := range line {
		if len(other.Workers) > 0 && c.displaces(other, evicts) || len(other.Workers) == 0 && len(other.Using.Workers) > 0 {
			leaving = append(leaving, other)
			t.occupy(other.Claim, -1)
		}
	}
	fits := func() bool { return t.widest(c.Claim, allJobs) >= enough && !t.crowded(c.Claim) }
	possible := len(leaving) > 0 && fits()

	// Those that can be spared stay: jobs that are not leaving already, then by priority and age.
	slices.SortFunc(leaving, func(a, b *contender) int {
		return cmp.Or(min(len(b.Workers), 1)-min(len(a.Workers), 1), cmp.Compare(b.priority, a.priority), a.age-b.age)
	})
	leaving = slices.DeleteFunc(leaving, func(other *contender) (stays bool) {
		if t.occupy(other.Claim, 1); !possible || fits() {
			return true
		}
		t.occupy(other.Claim, -1)
		return false
	})
	for _, other := range leaving {
		if len(other.Workers) > 0 {
			other.left, other.Lodging, other.Turn, other.Waited = other.Workers, Lodging{}, 0, 0
		}
		t.occupy(other.Claim, 1)
	}
	return leaving
}

// awaitsItsOwn reports whether a job that has just been paused would now have to do without
// some of the workers that hold its graph. They will be free in a moment if a tiny job has them.
func (c *Claim) awaitsItsOwn(offered int) bool {
	return offered < len(c.left) && c.Waited < leastTurn
}
