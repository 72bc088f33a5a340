package admission

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const tick = 0.25

// play is a job in a simulation. It needs so many seconds on workers, and takes its
// Cost.Kept to leave them.
type play struct {
	*Claim
	arrives, needs      float64
	done, saving, ended float64
	pauses              int
}

func playing(c *Claim, arrives, needs, estimate float64) *play {
	c.Needs.Seconds, c.Needs.Building, c.Cost = estimate, estimate, Cost{Kept: 0.25, Evicted: 0.5}
	return &play{Claim: c, arrives: arrives, needs: needs, ended: math.Inf(1)}
}

func (p *play) took() float64 { return p.ended - p.arrives }

// simulate runs jobs, which are in the order of arrival, and checks that no worker is overfull.
func simulate(t *testing.T, live []*geospecv1.Worker, until float64, jobs ...*play) {
	t.Helper()
	for now := 0.0; now < until; now += tick {
		var present []*play
		var claims []*Claim
		for i, p := range jobs {
			if p.ID = fmt.Sprint(i); p.arrives <= now && p.ended > now {
				present, claims = append(present, p), append(claims, p.Claim)
			}
		}
		Deal(claims, live, Limits{})
		seats := newTable(live, Limits{})
		for _, p := range present {
			seats.occupy(p.Claim, 1)
			if len(p.Workers) > 0 {
				p.Using, p.Begun, p.saving = p.Lodging, true, 0
				if p.done += tick; p.done >= p.needs {
					p.ended = now + tick
				}
			} else if p.saving += tick; len(p.Using.Workers) > 0 && p.saving >= p.Cost.Kept {
				p.Using = Lodging{}
				p.pauses++
			}
		}
		for _, s := range seats.seats {
			if s.large > 1 || s.small > SmallSlots || s.largeBytes+s.smallBytes > room(s.Worker) {
				t.Fatalf("after %g s a worker has %+v", now, s)
			}
		}
		Advance(claims, tick)
	}
}

func TestATinyJobGetsPastLongOnes(t *testing.T) {
	for name, estimate := range map[string]float64{"foreseen": 600, "unforeseen": 0.5} {
		var jobs []*play
		for range 12 {
			jobs = append(jobs, playing(claim(100, 0, 0), 0, 600, estimate))
		}
		for _, arrives := range []float64{0, 1, 30, 31, 500} {
			jobs = append(jobs, playing(tiny(), arrives+tick, 0.05, 0.02))
		}
		simulate(t, workers(1000, 1000), 2500, jobs...)
		for i, p := range jobs {
			if p.took() > 4*p.needs+4 {
				t.Errorf("%s: job %d needs %g s and took %g", name, i, p.needs, p.took())
			}
		}
	}
}

func TestAShortJobTakesOverAndEqualOnesKeepTheirOrder(t *testing.T) {
	long, next, short := playing(claim(900, 0, 0), 0, 1000, 500), playing(claim(900, 0, 0), 1, 1000, 500), playing(claim(900, 0, 0), 50, 10, 5)
	simulate(t, workers(1000), 2100, long, next, short)
	if short.took() > 11 || long.ended > 1040 || next.ended > 2020 || long.pauses+next.pauses > 2 {
		t.Errorf("the jobs took %g, %g and %g s, with %d pauses", long.took(), next.took(), short.took(), long.pauses+next.pauses)
	}
}

func TestATinyJobIsTriedWhateverItsEstimate(t *testing.T) {
	for _, megabytes := range []float64{100, 900} {
		var jobs []*play
		for range 64 {
			jobs = append(jobs, playing(claim(megabytes, 0, 0), 0, 30, 0.2))
		}
		last := playing(claim(megabytes, 0, 0), 10, 0.5, 100)
		last.Needs.Building = 0.1
		simulate(t, workers(1000), 50, append(jobs, last)...)
		if last.took() > 10 || jobs[0].ended > 45 {
			t.Errorf("with %g MB each, the last job took %g s and the first %g", megabytes, last.took(), jobs[0].took())
		}
	}
}

func TestAnIdleWorkerIsLentUntilTheNextInLineCanRun(t *testing.T) {
	first, wide, later := playing(claim(500, 0, 1), 0, 100, 100), playing(claim(500, 2, 0), 0, 100, 100), playing(claim(500, 0, 1), 0, 300, 100)
	simulate(t, workers(1000, 1000), 500, first, wide, later)
	if wide.ended > 202 || later.ended > 403 {
		t.Errorf("the jobs ended after %g and %g s", wide.ended, later.ended)
	}
}

func TestADearPauseIsPutOffUnlessForPriority(t *testing.T) {
	for priority, want := range map[int32]float64{0: 400, 1: 10, -1: 1000} {
		long, short := playing(claim(900, 0, 0), 0, 1000, 1000), playing(claim(900, 0, 0), 10, 1, 1)
		long.Cost.Evicted, short.Needs.Placement.Priority = 100, priority
		if simulate(t, workers(1000), 1100, long, short); math.Abs(short.ended-want) > 2 || long.ended > 1003 {
			t.Errorf("with priority %d the short job ended after %g s, and the long one after %g", priority, short.ended, long.ended)
		}
	}
}

func TestAsFewJobsAsPossibleMakeWay(t *testing.T) {
	live, urgent := workers(1000), tiny()
	claims := []*Claim{tiny(), tiny(), tiny(), tiny(), claim(500, 0, 0), urgent}
	for i, c := range claims {
		c.ID = fmt.Sprint(i)
	}
	expect(t, claims[:5], live, "a", "a", "a", "a", "a")
	for _, c := range claims {
		c.Using = c.Lodging
	}
	urgent.Needs.Placement.Priority = 1
	for range 2 {
		expect(t, claims, live, "a", "a", "a", "earlier", "a", "job 3 to make way")
	}
	claims[3].Using = Lodging{}
	expect(t, claims, live, "a", "a", "a", "busy with job 0 and 3 others", "a", "a")
	if claims[3].Place != 1 || urgent.Place != 0 {
		t.Errorf("the places are %d and %d", claims[3].Place, urgent.Place)
	}
}

func TestAPausedJobWaitsAMomentForItsOwnWorkers(t *testing.T) {
	live, long, urgent := workers(1000, 1000), claim(500, 0, 0), claim(500, 0, 1)
	urgent.Needs.Placement.Priority = 1
	claims := []*Claim{long, urgent}
	expect(t, claims[:1], live, "ab")
	expect(t, claims, live, "earlier", "to make way")
	expect(t, claims, live, "busy with", "a")
	Advance(claims, leastTurn)
	expect(t, claims, live, "b", "a")
}

func TestLongJobsEndUnderAFloodOfShortOnes(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 15))
		some := func(arrives, needs float64) *play {
			return playing(claim([]float64{10, 150, 400, 1900}[r.IntN(4)], 0, 0), arrives, needs, needs*math.Exp(r.NormFloat64()))
		}
		jobs := []*play{some(0, 100), some(0, 100), some(0, 100)}
		for now := 1.0; now < 900; now += 2 * r.ExpFloat64() {
			jobs = append(jobs, some(now, 1+6*r.Float64()))
		}
		simulate(t, workers(1000, 1000), 900, jobs...)
		if i := slices.IndexFunc(jobs[:3], func(p *play) bool { return p.ended > 900 }); i >= 0 {
			t.Errorf("seed %d: job %d has had %g of its 100 s", seed, i, jobs[i].done)
		}
	}
}
