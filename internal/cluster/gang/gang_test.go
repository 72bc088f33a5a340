package gang

import (
	"testing"
	"testing/synctest"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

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
