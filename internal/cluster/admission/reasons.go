package admission

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/geospec/geospec/internal/job"
)

// waitingFor names the jobs that keep the next in line from its workers.
func waitingFor(c *contender, leaving, line []*contender) string {
	if len(c.Using.Workers) > 0 {
		return "saving its work, to make way for another job"
	}
	if len(leaving) > 0 {
		return fmt.Sprintf("waiting for %s to make way", named(leaving))
	}
	// A job of the other size is in its way only for its memory.
	running := slices.DeleteFunc(slices.Clone(line), func(other *contender) bool { return len(other.Workers) == 0 })
	if alike := slices.DeleteFunc(slices.Clone(running), func(other *contender) bool { return other.Needs.small() != c.Needs.small() }); len(alike) > 0 {
		running = alike
	}
	if len(running) == 0 {
		return "waiting for the workers that it had"
	}
	return "waiting for workers that are busy with " + named(running)
}

func named(jobs []*contender) string {
	name := "job " + slices.MinFunc(jobs, func(a, b *contender) int { return a.age - b.age }).ID
	if len(jobs) > 1 {
		name += " and " + english.Plural(len(jobs)-1, "other", "")
	}
	return name
}

// obstacle says why even an idle cluster could not run a job, or returns "".
func (t *table) obstacle(c *Claim) string {
	usable := t.usableSeats(c)
	fewest, holds := c.Needs.fewest(t.largest)
	var why string
	if usable < c.least() {
		why = fmt.Sprintf("waiting for workers: it needs %d and the cluster has %d", c.least(), usable)
	} else if usable == len(t.seats) && holds && fewest <= t.alike {
		return "" // which spares a long queue the search below
	} else if t.widest(c, nobody) > 0 {
		return ""
	} else {
		count := min(usable, c.Needs.most())
		why = fmt.Sprintf("waiting for memory: on %s it needs about %s a worker, and the largest has %s", counted(count),
			humanize.Bytes(c.Needs.bytes(count, t.largest)+job.ProcessBytes), humanize.Bytes(t.largest.GetMemoryBytes()))
		if holds {
			why += fmt.Sprintf("; %s of that size would hold it", counted(fewest))
		}
	}
	if t.otherwise > 0 {
		why += fmt.Sprintf(", besides %d of another numerics version", t.otherwise)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Avoided)) {
		if t.byID[id] != nil {
			return why + "; it cannot use " + c.Avoided[id]
		}
	}
	return why
}

func counted(workers int) string { return english.Plural(workers, "worker", "") }
