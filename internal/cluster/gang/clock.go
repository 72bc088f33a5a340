package gang

import (
	"time"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// clock is the solver's time. It counts only work that is kept, so that a failure does
// not use up a time limit, and it repeats its answers while the solver is replayed.
type clock struct {
	base             *storev1.Clock // at the checkpoint, or nil
	since            time.Time      // the solver caught up with that
	asked, expiredAt uint64
}

func (c *clock) seconds() float64 { return c.base.GetSolveSeconds() + time.Since(c.since).Seconds() }

func (c *clock) expired(limit float64) bool {
	if c.asked++; c.asked <= c.base.GetAsked() {
		if c.asked == c.base.GetExpiredAt() {
			c.expiredAt = c.asked
		}
	} else if c.expiredAt == 0 && c.seconds() >= limit {
		c.expiredAt = c.asked
	}
	return c.expiredAt > 0
}

func (c *clock) save(graphSeconds float64) *storev1.Clock {
	return &storev1.Clock{GraphSeconds: graphSeconds, SolveSeconds: c.seconds(), Asked: c.asked, ExpiredAt: c.expiredAt}
}
