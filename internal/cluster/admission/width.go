package admission

import (
	"cmp"
	"slices"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// These are a job's predicted time over the best that it could have.
const (
	// It takes the fewest workers that come this close, and leaves the others to other jobs.
	nearBest = 1.05

	// On fewer than come this close, it may have other jobs paused for their workers.
	cramped = 2
)

// climb returns the next number of workers to consider, on the way to the most. There are
// under 50 steps to 1,024.
func climb(workers, most int) int { return min(workers+workers/8+1, most) }

// seconds predicts the job's time on so many workers like this one.
func (c *Claim) seconds(workers int, like *geospecv1.Worker) float64 {
	n, key := c.Needs, [2]int{workers, job.Threads(like, c.Needs.Placement)}
	t, known := n.times[key]
	if !known {
		if n.times == nil {
			n.times = make(map[[2]int]job.Time)
		}
		t = n.Time(workers, like)
		n.times[key] = t
	}
	switch {
	case !c.Built:
		return t.Rest + t.Building
	case workers != len(c.Holders):
		return t.Rest + t.Moving
	default:
		return t.Rest
	}
}

// width returns the fewest workers, of at most so many, on which the job's time is within a
// factor of the best. It is never below what the job has asked for, needs for its memory, or
// has had already, unless the most is.
func (c *Claim) width(like *geospecv1.Worker, most int, factor float64) int {
	least, _ := c.Needs.fewest(like)
	if least = max(least, len(c.Workers)); c.Begun {
		least = max(least, len(c.Holders))
	}
	if most = min(most, c.Needs.most()); least >= most {
		return most
	}
	counts := append(make([]int, 0, 64), most, min(max(least, len(c.Holders)), most))
	for count := least; count < most; count = climb(count, most) {
		counts = append(counts, count)
	}
	best := c.seconds(most, like)
	for _, count := range counts {
		best = min(best, c.seconds(count, like))
	}
	for _, count := range counts {
		if count < most && c.seconds(count, like) <= factor*best {
			most = count
		}
	}
	return most
}

// holds reports whether a worker can take one of so many equal shares of a job.
func (t *table) holds(s *seat, c *Claim, shares int, others presence) bool {
	free := s.free(c.Needs.small(), others)
	return free > 0 && c.Avoided[s.GetId()] == "" && c.Needs.bytes(shares, s.Worker) <= free
}

// usableSeats counts the workers that a job does not avoid.
func (t *table) usableSeats(c *Claim) int {
	usable := len(t.seats)
	for id := range c.Avoided {
		if t.byID[id] != nil {
			usable--
		}
	}
	return usable
}

// widest returns the most workers that can hold equal shares of a job, or 0.
func (t *table) widest(c *Claim, others presence) int {
	if t.usableSeats(c) < c.least() {
		return 0
	}
	for count := min(c.Needs.most(), len(t.seats)); count >= min(c.least(), c.Needs.most()); {
		able := 0
		for _, s := range t.seats {
			if t.holds(s, c, count, others) {
				if able++; able == count {
					return count
				}
			}
		}
		// One worker alone needs no buffers, so it may hold what two cannot.
		count = min(count-1, max(able, 1))
	}
	return 0
}

// choose returns the workers that a job should have now, if any can hold it.
func (t *table) choose(c *Claim) (chosen Lodging) {
	most := t.widest(c, allJobs)
	if most == 0 {
		return Lodging{}
	}
	seats := t.preferred(c)
	for count := c.width(t.largest, most, nearBest); ; count = climb(count, most) {
		chosen = Lodging{}
		for _, s := range seats {
			if !t.holds(s, c, count, allJobs) {
				continue
			}
			chosen = Lodging{append(chosen.Workers, s.Worker), max(chosen.Bytes, c.Needs.bytes(count, s.Worker))}
			if len(chosen.Workers) == count {
				return chosen
			}
		}
	}
}

// preferred orders the workers for a job: its own, those that hold its graph, the least busy,
// and those with the most memory free.
func (t *table) preferred(c *Claim) []*seat {
	for _, s := range t.seats {
		s.tie = 0
	}
	for _, id := range c.Holders {
		if s := t.byID[id]; s != nil {
			s.tie = 1
		}
	}
	for _, w := range slices.Concat(c.Workers, c.left) {
		if s := t.byID[w.GetId()]; s != nil {
			s.tie = 2
		}
	}
	small, seats := c.Needs.small(), slices.Clone(t.seats)
	slices.SortStableFunc(seats, func(a, b *seat) int {
		if order := cmp.Or(b.tie-a.tie, a.large+a.small-b.large-b.small); order != 0 {
			return order
		}
		return cmp.Compare(b.free(small, allJobs), a.free(small, allJobs))
	})
	return seats
}
