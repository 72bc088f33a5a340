package timeleft

import (
	"math"
	"time"
)

// A pace is not taken from less than this.
const leastSample = time.Second

// mark is how far a phase had come at some time.
type mark struct {
	at       time.Time
	fraction float64
}

// pace follows one phase.
type pace struct {
	Phase
	began time.Time

	// Measuring starts at the first fraction above 0, which leaves out the setting up,
	// and the work that an earlier attempt had saved.
	first mark

	// The pace is that since older, which trails so as to span the last half to three
	// quarters of the time: a solver's first digits come faster than its last.
	older, newer mark
	gained       mark // the last that was further than those before
}

func newPace(phase Phase, now time.Time) pace {
	return pace{Phase: phase, began: now, gained: mark{at: now}}
}

// left takes the phase's fraction, and returns its seconds left if anything tells them.
func (p *pace) left(now time.Time, fraction float64) (seconds float64, known bool) {
	here := mark{now, min(fraction, 1)}
	// Threads report a little out of order. Only a long way back is a new start.
	if p.first.fraction == 0 && fraction > 0 || fraction < p.gained.fraction/2 {
		p.first, p.older, p.newer, p.gained = here, here, here, here
	}
	if here.fraction > p.gained.fraction {
		p.gained = here
	}
	if here.fraction = p.gained.fraction; now.Sub(p.newer.at) >= max(leastSample, p.newer.at.Sub(p.first.at)) && here.fraction > p.newer.fraction {
		p.older, p.newer = p.newer, here
	}

	stalled, spent := now.Sub(p.gained.at).Seconds(), now.Sub(p.began).Seconds()
	if elapsed, gain := now.Sub(p.older.at), here.fraction-p.older.fraction; elapsed >= leastSample && gain > 0 {
		seconds = elapsed.Seconds() * (1 - here.fraction) / gain
		if p.Uneven && spent < 2*p.Seconds { // the forecast has a say until it is plainly wrong
			seconds = math.Sqrt(seconds * max(p.Seconds-spent, spent/4))
		}
	} else if p.Seconds > 0 {
		seconds = p.Seconds*(1-here.fraction) - stalled
	} else {
		return 0, false
	}
	// Work that has shown no progress for a long time is not about to end.
	return p.capped(max(seconds, stalled/2), spent), true
}
