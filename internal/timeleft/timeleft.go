// Package timeleft says how long work has still to go: by a forecast at first, and by its
// measured pace once it has one.
package timeleft

import (
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// repeatEvery is how often an estimate is renewed while the work reports nothing.
const repeatEvery = time.Second

// Phase is what is expected of one part of the work.
type Phase struct {
	Name    string
	Seconds float64
	Limit   float64 // the seconds after which it is stopped, or 0

	// Uneven says that the fraction moves by fits and starts, as a solver's error does.
	Uneven bool
}

// Forecast is the phases of some work, in order.
type Forecast []Phase

// Seconds returns the time of them all.
func (f Forecast) Seconds() (seconds float64) {
	for _, phase := range f {
		seconds += phase.capped(phase.Seconds, 0)
	}
	return seconds
}

func (p Phase) capped(left, elapsed float64) float64 {
	if p.Limit > 0 {
		return min(left, max(0, p.Limit-elapsed))
	}
	return left
}

// Countdown adds the time left to reports of progress. It is safe for concurrent use.
type Countdown struct {
	emit func(*geospecv1.Progress)

	mu    sync.Mutex
	later Forecast // the phases that have not begun
	pace  pace
	last  *geospecv1.Progress
	timer *time.Timer // nil once stopped
}

// Start returns a countdown that gives emit each report, one at a time, and the last again
// while no other comes. A phase need not be in the forecast.
func Start(forecast Forecast, emit func(*geospecv1.Progress)) *Countdown {
	c := &Countdown{emit: emit, later: forecast}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(repeatEvery, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.last != nil {
			c.report(proto.CloneOf(c.last))
		}
	})
	return c
}

// Report passes p on, and keeps it.
func (c *Countdown) Report(p *geospecv1.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report(p)
}

func (c *Countdown) report(p *geospecv1.Progress) {
	if c.timer == nil {
		return
	}
	now := time.Now()
	if c.last == nil || p.GetPhase() != c.pace.Name {
		phase := Phase{Name: p.GetPhase()}
		if at := slices.IndexFunc(c.later, func(later Phase) bool { return later.Name == phase.Name }); at >= 0 {
			phase, c.later = c.later[at], c.later[at+1:]
		}
		c.pace = newPace(phase, now)
	}
	c.last, p.SecondsLeft, p.JobSecondsLeft = p, nil, nil
	if left, known := c.pace.left(now, p.GetFraction()); known {
		p.SecondsLeft, p.JobSecondsLeft = &left, new(left+c.later.Seconds())
	}
	c.emit(p)
	c.timer.Reset(repeatEvery)
}

// Stop ends the reports.
func (c *Countdown) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}
