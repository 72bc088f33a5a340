package admission

import (
	"fmt"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// timed gives a job so many seconds of building and of solving, which its workers share, and a
// second more for each worker.
func timed(c *Claim, building, solving float64) *Claim {
	c.Needs.Time = func(workers int, _ *geospecv1.Worker) job.Time {
		w := float64(workers)
		return job.Time{Building: building / w, Moving: building / w / 100, Rest: solving/w + w}
	}
	return c
}

func many(count int) []*geospecv1.Worker {
	live := workers(slices.Repeat([]uint64{1000}, count)...)
	for i, w := range live {
		w.Id = fmt.Sprint(i)
	}
	return live
}

func TestAJobTakesTheFewestWorkersThatAreNearlyAsFastAsAny(t *testing.T) {
	for name, c := range map[string]struct {
		claim *Claim
		want  int
	}{
		"no gain":           {timed(claim(500, 0, 0), 0, 1), 1},
		"best on 10":        {timed(claim(500, 0, 0), 0, 100), 8},
		"best on all":       {timed(claim(500, 0, 0), 0, 1e6), 64},
		"memory":            {timed(claim(12_500, 0, 0), 0, 100), 13},
		"min-workers":       {timed(claim(500, 20, 0), 0, 100), 20},
		"a low min-workers": {timed(claim(500, 2, 0), 0, 100), 8},
		"max-workers":       {timed(claim(500, 0, 3), 0, 100), 3},
		"a high one":        {timed(claim(500, 0, 50), 0, 100), 8},
	} {
		for range 2 {
			if Deal([]*Claim{c.claim}, many(64), Limits{}); len(c.claim.Workers) != c.want {
				t.Errorf("%s: it has %d workers, want %d", name, len(c.claim.Workers), c.want)
			}
		}
	}
}

func TestSmallerWorkersMakeAJobTakeMore(t *testing.T) {
	expect(t, []*Claim{timed(claim(1500, 0, 0), 0, 1)}, workers(1000, 500, 500, 500), "abc")
}

func TestAJobLeavesTheOtherWorkersToOtherJobsAndReplacesALostOne(t *testing.T) {
	live := workers(1000, 1000, 1000, 1000, 1000)
	claims := []*Claim{timed(claim(500, 0, 0), 0, 4), timed(claim(500, 0, 0), 0, 4)}
	expect(t, claims, live, "ab", "cd")
	expect(t, claims, live[1:], "be", "cd")
}

func TestAJobPrefersTheWorkersThatHoldItsGraph(t *testing.T) {
	live := workers(1000, 1000, 1000, 1000, 1000)
	holding := func(solving float64, holders ...string) *Claim {
		c := timed(claim(500, 0, 0), 100, solving)
		c.Holders, c.Built = holders, true
		return c
	}
	expect(t, []*Claim{holding(4, "c", "e")}, live, "ce")
	expect(t, []*Claim{holding(100, "c", "e")}, live, "abcde")
	fewer := holding(0, "b", "c", "d", "e")
	expect(t, []*Claim{fewer}, live, "b")
	fewer.Built = false // it had been dropped
	expect(t, []*Claim{fewer}, live, "abcde")

	underANewLeader := timed(claim(500, 0, 0), 0, 1)
	underANewLeader.Holders, underANewLeader.Begun = []string{"d", "e"}, true
	expect(t, []*Claim{underANewLeader}, live, "de")
}

func TestAnUrgentJobDoesNotMakeDoWithLeftovers(t *testing.T) {
	live, long, urgent := workers(1000, 1000, 1000, 1000), claim(500, 0, 3), claim(500, 0, 0)
	claims := []*Claim{long, urgent}
	expect(t, claims, live, "abc", "d")
	long.Using, urgent.Needs.Placement.Priority = long.Lodging, 1
	expect(t, claims, live, "earlier", "d")
	long.Using = Lodging{}
	expect(t, claims, live, "busy with", "abcd")
}

// crowd returns 10,000 jobs of both sizes, and a count of the predictions made for them.
func crowd() (claims []*Claim, predictions *int) {
	predictions = new(int)
	for i := range 10_000 {
		c := timed(claim([]float64{100, 500, 3000}[i%3], 0, 0), 0, float64(i%50))
		predict := c.Needs.Time
		c.Needs.Time = func(workers int, like *geospecv1.Worker) job.Time {
			*predictions++
			return predict(workers, like)
		}
		claims = append(claims, c)
	}
	return claims, predictions
}

func TestOnlyJobsThatGetWorkersArePredictedAndOnlyOnce(t *testing.T) {
	claims, predictions := crowd()
	live := many(1024)
	Deal(claims, live, Limits{})
	first := *predictions
	Deal(claims, live, Limits{})
	running := slices.DeleteFunc(claims, func(c *Claim) bool { return len(c.Workers) == 0 })
	if first > 50*len(running) || *predictions != first {
		t.Errorf("%d running jobs took %d predictions, and %d more in the next deal", len(running), first, *predictions-first)
	}
}

func BenchmarkDeal(b *testing.B) {
	claims, _ := crowd()
	live := many(1024)
	Deal(claims, live, Limits{})
	for b.Loop() {
		Deal(claims, live, Limits{})
	}
}
