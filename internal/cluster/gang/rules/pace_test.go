package rules

import (
	"testing"
	"time"
)

func TestCheckpointsStayWithinTheirShareOnAnyStore(t *testing.T) {
	const hours, bytes = 4, 20e9
	for _, rate := range []float64{50e6, 500e6, 50e9} {
		start := time.Unix(0, 0)
		p, now, spent, count := NewPace(start, 0), start, time.Duration(0), 0
		for ; now.Sub(start) < hours*time.Hour; now = now.Add(time.Second) {
			if size := bytes * min(1, now.Sub(start).Minutes()); p.Due(now, size, 16) {
				end := now.Add(time.Duration(size / rate * float64(time.Second)))
				p.Took(now, end, size)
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
		p := NewPace(now, 0)
		for i := range outage + 1 {
			start := now.Add(time.Minute)
			if now = start.Add(time.Second); i == outage {
				now = now.Add(5 * time.Minute)
			}
			p.Took(start, now, bytes)
		}
		if wait := []time.Duration{20 * time.Minute, 5 * time.Minute}[outage]; !p.Due(now.Add(wait), bytes, 1) {
			t.Errorf("no checkpoint is due %v after an outage in number %d", wait, outage+1)
		}
	}
}
