package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// workers returns some named a, b, c and so on, with so many MB each for jobs.
func workers(megabytes ...uint64) (live []*geospecv1.Worker) {
	for i, size := range megabytes {
		live = append(live, &geospecv1.Worker{
			Id: string(rune('a' + i)), Threads: 1, MemoryBytes: size*1e6 + job.ProcessBytes, Numerics: engine.Numerics,
		})
	}
	return live
}

// claim returns a job whose memory and time divide evenly among its workers.
func claim(megabytes float64, least, most uint32) *Claim {
	return &Claim{Needs: &Needs{
		Rows: 1 << 20, Largest: job.ProcessBytes + megabytes*1e6, Placement: &geospecv1.Placement{MinWorkers: least, MaxWorkers: most},
		Memory: func(workers, _ int) float64 { return job.ProcessBytes + megabytes*1e6/float64(workers) },
		Time:   func(workers int, _ *geospecv1.Worker) job.Time { return job.Time{Rest: 1 / float64(workers)} },
	}}
}

func tiny() *Claim {
	c := claim(1, 0, 0)
	c.Needs.Time = func(int, *geospecv1.Worker) job.Time { return job.Time{Rest: 1} }
	return c
}

// expect deals, and compares each job's workers, or a word from its reason to wait.
func expect(t *testing.T, claims []*Claim, live []*geospecv1.Worker, want ...string) {
	t.Helper()
	Deal(claims, live, Limits{Central: 1e9})
	for i, c := range claims {
		var ids []string
		for _, w := range c.Workers {
			ids = append(ids, w.GetId())
		}
		slices.Sort(ids)
		if got := strings.Join(ids, ""); got != want[i] && (got != "" || len(want[i]) < 5 || !strings.Contains(c.Waiting, want[i])) {
			t.Errorf("job %d has workers %q and waits for %q, want %q", i, got, c.Waiting, want[i])
		}
	}
}

func TestLargeJobsTakeTurnsAndSmallOnesPass(t *testing.T) {
	live := workers(1000, 1000)
	claims := []*Claim{claim(1000, 0, 0), claim(500, 0, 1), claim(100, 0, 0), tiny(), tiny()}
	expect(t, claims, live, "ab", "busy with", "ab", "a", "b")
	expect(t, append(claims[1:], claim(300, 0, 0)), live, "a", "ab", "a", "b", "b")
}

func TestAWorkerHasSoManySlots(t *testing.T) {
	claims := []*Claim{tiny(), tiny(), tiny(), tiny(), tiny(), tiny()}
	expect(t, claims, workers(1000), "a", "a", "a", "a", "busy with", "earlier")
	wanted := 0
	for _, c := range claims {
		wanted += c.Wanted
	}
	if wanted != 2 {
		t.Errorf("six small jobs want %d workers", wanted)
	}
}

func TestSmallJobsCannotStarveALargeOne(t *testing.T) {
	live, first := workers(1000), claim(100, 0, 0)
	expect(t, []*Claim{first}, live, "a")
	claims := []*Claim{first, claim(950, 0, 0), tiny()}
	expect(t, claims, live, "a", "busy with", "earlier")
	expect(t, claims[1:], live, "a", "a")
}

func TestAJobTheClusterCannotRunWaitsAndHoldsNoneBack(t *testing.T) {
	claims := []*Claim{claim(4500, 0, 0), claim(300, 3, 0), claim(300, 0, 0)}
	expect(t, claims, workers(1000, 1000), "5 workers of that size", "needs 3 and the cluster has 2", "ab")
	if got := fmt.Sprint(claims[0].Wanted, claims[1].Wanted, claims[2].Wanted); got != "5 3 1" {
		t.Errorf("the jobs want %s workers", got)
	}
	expect(t, claims[:2], workers(1000, 1000, 1000, 1000, 1000, 10), "abcde", "busy with")
}

func TestARunningJobFollowsTheWorkers(t *testing.T) {
	live, c := workers(1000, 1000, 1000, 1000), claim(1500, 3, 0)
	claims := []*Claim{c}
	expect(t, claims, live[:3], "abc")
	c.Begun = true
	expect(t, claims, live, "abcd")
	live[0].Leaving, c.Avoided = true, map[string]string{"b": "worker b: it is silent"}
	expect(t, claims, live, "cd")
	expect(t, claims, live[:3], "cannot use worker b")
	live[1].Numerics++
	expect(t, claims, live[:2], "1 of another numerics")
}

func TestAJobThatOutgrowsItsWorkersMakesWay(t *testing.T) {
	live, growing := workers(1000), claim(500, 0, 0)
	claims := []*Claim{growing, claim(500, 0, 0)}
	expect(t, claims, live, "a", "busy with")
	growing.Needs, growing.Grown = claim(900, 0, 0).Needs, true
	if expect(t, claims, live, "a", "busy with"); growing.Bytes != 900e6 {
		t.Errorf("it has %d bytes", growing.Bytes)
	}
	growing.Needs, growing.Grown = claim(1100, 0, 0).Needs, true
	expect(t, claims, live, "waiting for memory", "a")
}

func TestAJobHoldsItsWorkersUntilItHasLeftThem(t *testing.T) {
	live, growing := workers(1000), claim(500, 0, 0)
	claims := []*Claim{growing, claim(600, 0, 0)}
	expect(t, claims, live, "a", "busy with")
	growing.Using, growing.Needs, growing.Grown = growing.Lodging, claim(1100, 0, 0).Needs, true
	expect(t, claims, live, "waiting for memory", "to make way")
	growing.Using = Lodging{}
	expect(t, claims, live, "waiting for memory", "a")
}

func TestJobsShareTheCoordinatorsMemory(t *testing.T) {
	live, claims := workers(1000, 1000), []*Claim{claim(500, 0, 1), claim(500, 0, 1), tiny()}
	claims[0].Needs.Central, claims[1].Needs.Central = 600e6, 600e6
	expect(t, claims[:2], live, "a", "busy with")
	expect(t, claims[1:], live, "a", "b")
	for _, limits := range []Limits{{Central: 500e6}, {Ceiling: 1000e6}} {
		if err := claims[0].Needs.Check(limits, live); !fault.IsInput(err) {
			t.Errorf("%+v gave %v", limits, err)
		}
	}
}

func TestTheCeiling(t *testing.T) {
	live := workers(1000, 1000)
	all := 2 * live[0].GetMemoryBytes()
	for _, c := range []struct {
		claim   *Claim
		ceiling uint64
		refused bool
	}{
		{claim(2000, 0, 0), all, false}, {claim(2001, 0, 0), all, true}, {claim(1500, 0, 1), all, true},
		{claim(5000, 0, 0), 10 * all, false}, {claim(1500, 0, 1), 10 * all, false}, {claim(1e9, 0, 0), 0, false},
		{claim(1e9, 0, 0), 10 * all, true},
	} {
		if err := c.claim.Needs.Check(Limits{Ceiling: c.ceiling}, live); fault.IsInput(err) != c.refused {
			t.Errorf("%.0f bytes under a ceiling of %d gave %v", c.claim.Needs.Memory(1, 1), c.ceiling, err)
		}
	}
}

func TestWantedWorkersAreTheFewestThatHoldAJob(t *testing.T) {
	// 10⁵/w + 10w MB is least, 2,000, on 100 workers. It is 2,500 on 50 and on 200.
	for room, want := range map[uint64]int{2500: 50, 2010: 91, 1999: 1} {
		c := claim(1e5, 0, 0)
		c.Needs.Memory = func(workers, _ int) float64 { return job.ProcessBytes + 1e11/float64(workers) + 1e7*float64(workers) }
		if Deal([]*Claim{c}, workers(room), Limits{}); c.Wanted != want {
			t.Errorf("it wants %d workers of %d MB, not %d: %s", c.Wanted, room, want, c.Waiting)
		}
	}
}
