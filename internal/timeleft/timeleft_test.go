package timeleft

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const unknown = -1

// step waits, reports unless it has no phase, and expects so many seconds left.
type step struct {
	wait        float64
	phase       string
	fraction    float64
	left, inAll float64
}

func TestCountdown(t *testing.T) {
	job := Forecast{{Name: "graph", Seconds: 100}, {Name: "solve", Seconds: 50, Limit: 30}}
	for name, steps := range map[string][]step{
		"the forecast counts down until there is a pace": {
			{0, "graph", 0, 100, 130}, {3, "", 0, 97, 127}, {0, "graph", 0.01, 99, 129}, {2, "graph", 0.02, 196, 226},
		},
		"saved work is no pace":         {{0, "graph", 0, 100, 130}, {1, "graph", 0.5, 50, 80}, {10, "graph", 0.6, 40, 70}},
		"a late report is no new start": {{0, "graph", 0.4, 60, 90}, {10, "graph", 0.5, 50, 80}, {0, "graph", 0.49, 50, 80}},
		"a new start has a new pace":    {{0, "graph", 0.4, 60, 90}, {10, "graph", 0.5, 50, 80}, {0, "graph", 0.1, 90, 120}},
		"a quick start is forgotten": {
			{0, "graph", 0.1, 90, 120}, {1, "graph", 0.5, 1.25, 31.25}, {1, "graph", 0.51, 49, 79}, {2, "graph", 0.53, 47, 77},
		},
		"an overdue phase is not about to end": {{0, "graph", 0, 100, 130}, {200, "", 0, 100, 130}},
		"a time limit bounds a phase":          {{0, "solve", 0.1, 30, 30}, {10, "solve", 0.11, 20, 20}},
		"a phase without a forecast is measured": {
			{0, "graph", 1, 0, 30}, {0, "recover", 0.1, unknown, unknown}, {1, "recover", 0.2, 8, 38},
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { follow(t, job, steps) }) })
	}
}

func TestAnUnevenPhaseHeedsItsForecastForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		follow(t, Forecast{{Name: "solve", Seconds: 20, Uneven: true}}, []step{
			{0, "solve", 0.1, 18, 18}, {10, "solve", 0.28, 20, 20}, {40, "solve", 0.52, 80, 80},
		})
	})
}

func follow(t *testing.T, forecast Forecast, steps []step) {
	t.Helper()
	var last *geospecv1.Progress
	c := Start(forecast, func(p *geospecv1.Progress) { last = p })
	for i, s := range steps {
		time.Sleep(time.Duration(s.wait * float64(time.Second)))
		if synctest.Wait(); s.phase != "" {
			c.Report(&geospecv1.Progress{Phase: s.phase, Fraction: s.fraction})
		}
		left, inAll := last.GetSecondsLeft(), last.GetJobSecondsLeft()
		if last.SecondsLeft == nil {
			left, inAll = unknown, unknown
		}
		if math.Abs(left-s.left)+math.Abs(inAll-s.inAll) > 1e-6 {
			t.Errorf("step %d: %g s left and %g s in all, not %g and %g", i, left, inAll, s.left, s.inAll)
		}
	}
	c.Stop()
	last = nil
	c.Report(&geospecv1.Progress{})
	if time.Sleep(time.Minute); last != nil {
		t.Error("a report came after the stop")
	}
}

func TestASeriesLearnsOnlyFromJobsThatMatter(t *testing.T) {
	later := func(first, took float64) float64 {
		var s Series
		s.Expect(first + 1000)
		s.Begin(first)
		s.End(first, took)
		return s.Later()
	}
	if got := later(0.001, 0.5); got > 1020 {
		t.Errorf("a tiny job's overhead made it %g s", got)
	}
	if got := later(1000, 3000); got < 2800 || got > 3000 {
		t.Errorf("on a machine three times as slow it is %g s", got)
	}
}
