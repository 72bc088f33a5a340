package rules

import (
	"cmp"
	"math"
	"time"
)

const (
	// Checkpoints may take this share of a job's time, which leaves room for an
	// estimate that is too low.
	checkpointShare = 0.04

	leastInterval = 5 * time.Second
	joinInterval  = time.Minute

	// Until a checkpoint of some size has been timed, one worker is taken to write so
	// many bytes a second, and several to gain by the root of their number.
	assumedRate = 200e6
	timedBytes  = 32e6

	// A checkpoint that takes longer than these allow has met an outage, which says
	// nothing of what the next will cost.
	mostSurprise = 4    // times the estimate
	slowRate     = 40e6 // bytes a second, for the estimate until one has been timed
	leastOutage  = 2    // seconds
)

// Pace decides when to take a checkpoint: once the time since the last pays for it.
type Pace struct {
	every time.Duration

	last  time.Time // the end of the last checkpoint, or the start of the job
	bytes float64   // of the last
	cost  float64   // its seconds
	debt  float64   // the seconds by which those so far have exceeded their share
}

// NewPace returns that of a job which starts now. If every is not 0, it overrides all else.
func NewPace(now time.Time, every time.Duration) Pace { return Pace{every: every, last: now} }

// JoinInterval returns the time between two saves of a join's pieces.
func (p *Pace) JoinInterval() time.Duration { return cmp.Or(p.every, joinInterval) }

// Due reports whether a checkpoint of so many bytes is due.
func (p *Pace) Due(now time.Time, bytes float64, workers int) bool {
	since := now.Sub(p.last)
	if p.every > 0 {
		return since >= p.every
	}
	return since >= leastInterval && since.Seconds()*checkpointShare >= p.Expected(bytes, workers)+p.debt
}

// Expected returns the seconds that a checkpoint is likely to take.
func (p *Pace) Expected(bytes float64, workers int) float64 {
	return p.estimate(bytes, assumedRate*math.Sqrt(float64(workers)))
}

// estimate returns the seconds that a checkpoint will take, at a rate that holds until
// one has been timed.
func (p *Pace) estimate(bytes, rate float64) float64 {
	if p.bytes >= timedBytes {
		rate = p.bytes / p.cost
	}
	return p.cost + max(0, bytes-p.bytes)/rate
}

// Took notes a checkpoint of so many bytes.
func (p *Pace) Took(start, end time.Time, bytes float64) {
	cost := min(end.Sub(start).Seconds(), leastOutage+mostSurprise*p.estimate(bytes, slowRate))
	p.debt = max(0, p.debt+cost-start.Sub(p.last).Seconds()*checkpointShare)
	p.last, p.bytes, p.cost = end, bytes, cost
}
