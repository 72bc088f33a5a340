package gang

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

func TestCheckpointsStayWithinTheirShareOnAnyStore(t *testing.T) {
	const hours, bytes = 4, 20e9
	for _, rate := range []float64{50e6, 500e6, 50e9} {
		start := time.Unix(0, 0)
		p, now, spent, count := pace{last: start}, start, time.Duration(0), 0
		for ; now.Sub(start) < hours*time.Hour; now = now.Add(time.Second) {
			if size := bytes * min(1, now.Sub(start).Minutes()); p.due(now, size, 16) {
				end := now.Add(time.Duration(size / rate * float64(time.Second)))
				p.took(now, end, size)
				now, spent, count = end, spent+end.Sub(now), count+1
			}
		}
		if share := spent.Seconds() / now.Sub(start).Seconds(); share > 0.05 || count == 0 {
			t.Errorf("at %g bytes a second, %d checkpoints took %.3f of the time", rate, count, share)
		}
	}
}

func TestAnOutageDoesNotPutOffLaterCheckpoints(t *testing.T) {
	const bytes = 200e6
	for outage := range 2 { // in the first checkpoint or the second
		now := time.Unix(0, 0)
		p := pace{last: now}
		for i := range outage + 1 {
			start := now.Add(time.Minute)
			if now = start.Add(time.Second); i == outage {
				now = now.Add(5 * time.Minute)
			}
			p.took(start, now, bytes)
		}
		if wait := []time.Duration{20 * time.Minute, 5 * time.Minute}[outage]; !p.due(now.Add(wait), bytes, 1) {
			t.Errorf("no checkpoint is due %v after an outage in number %d", wait, outage+1)
		}
	}
}

// departure is a host whose one worker stays listed until a channel closes.
type departure struct {
	Host
	gone chan struct{}
}

func (d departure) Offer() (Offer, <-chan struct{}) { return Offer{}, d.gone }

func (d departure) Leaving(string) bool {
	select {
	case <-d.gone:
		return false
	default:
		return true
	}
}

func TestAJoinWaitsAWhileForALeaversPieces(t *testing.T) {
	for stays, want := range map[time.Duration]time.Duration{time.Second: time.Second, time.Hour: leavePatience} {
		synctest.Test(t, func(t *testing.T) {
			host, start := departure{gone: make(chan struct{})}, time.Now()
			defer time.AfterFunc(stays, func() { close(host.gone) }).Stop()
			r := roster{Job: &Job{Host: host}, ctx: t.Context()}
			if r.seeOff([]*geospecv1.Worker{{Id: "a"}}); time.Since(start) != want {
				t.Errorf("it waited %v for a worker that stayed %v", time.Since(start), stays)
			}
		})
	}
}

func TestAClockRepeatsItsAnswers(t *testing.T) {
	first := clock{since: time.Now()}
	answers := []bool{first.expired(1e6), first.expired(1e6), first.expired(0), first.expired(1e6)}
	replayed := clock{base: first.save(0), since: time.Now()}
	for i, want := range append(answers, true) {
		if got := replayed.expired(0); got != want || want != (i >= 2) {
			t.Errorf("answer %d is %t, and was %t", i, got, want)
		}
	}
}

func TestNewcomersFillTheGaps(t *testing.T) {
	owning := func(first, end uint32) *workerv1.Held {
		return &workerv1.Held{Owned: []*geospecv1.ShardRange{{First: first, End: end}}}
	}
	if got := positions([]*workerv1.Held{owning(20, 30), nil, owning(0, 10), nil}, 30); !slices.Equal(got, []int{20, 10, 0, 30}) {
		t.Errorf("got %v", got)
	}
}
