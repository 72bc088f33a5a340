package rules

import "time"

// MaxSetbacks is the most failures in a row that a job recovers from without making
// headway: a checkpoint, or another hundredth of its graph.
const MaxSetbacks = 25

const (
	// With these pauses between attempts, a job fails for four minutes before it gives up.
	firstPause, lastPause = 10 * time.Millisecond, 15 * time.Second

	// A worker at one end of so many broken links in a row sits out for a while, and
	// twice as long the next time.
	mostStrikes           = 3
	firstBench, lastBench = time.Minute, time.Hour
)

// Cause is why an attempt has ended.
type Cause int

// The causes.
const (
	Final      Cause = iota // a result, or an error that another attempt would repeat
	Moved                   // it has saved its work, to change workers
	Diverged                // the solver does not repeat its journal
	LeaderLost              // as the next leader finds
	Fault                   // a worker, a link or the store failed
)

// End is the end of an attempt.
type End struct {
	Cause    Cause
	From, To string // the workers' ids, if the fault is a broken link
}

// Next is what follows an attempt. The zero value is another, at once.
type Next struct {
	Finish    bool // with the attempt's own outcome
	GiveUp    bool
	Recovers  bool // the next attempt counts as a recovery
	StartOver bool // without the checkpoints
	Pause     time.Duration

	Bench    string // a worker to leave out
	BenchFor time.Duration
}

// Recovery remembers a job's failures.
type Recovery struct {
	// Setbacks counts those since the job last made headway.
	Setbacks uint32

	furthest float64                  // the share of the graph that last counted as headway
	strikes  map[string]int           // by id
	benched  map[string]time.Duration // for how long each last sat out
}

// NewRecovery starts from the setbacks in a job's record.
func NewRecovery(setbacks uint32) *Recovery {
	return &Recovery{Setbacks: setbacks, strikes: make(map[string]int), benched: make(map[string]time.Duration)}
}

// Building notes the share of the graph that is built.
func (r *Recovery) Building(share float64) {
	if share >= r.furthest+0.01 {
		r.furthest, r.Setbacks = share, 0
	}
}

// Built notes that the graph is whole for the first time.
func (r *Recovery) Built() { r.Setbacks = 0 }

// Saved notes a checkpoint, which also shows that the links work.
func (r *Recovery) Saved() {
	r.Setbacks = 0
	clear(r.strikes)
}

// After decides what follows an attempt.
func (r *Recovery) After(end End) Next {
	switch {
	case end.Cause == Final:
		return Next{Finish: true}
	case end.Cause == Moved:
		return Next{}
	case end.Cause != Diverged && r.Setbacks >= MaxSetbacks:
		return Next{GiveUp: true}
	}
	next := Next{Recovers: true, StartOver: end.Cause == Diverged}
	if end.Cause == Fault && r.Setbacks > 0 {
		next.Pause = min(firstPause<<r.Setbacks, lastPause)
	}
	if end.From != "" {
		next.Bench, next.BenchFor = r.strike(end.From, end.To)
	}
	r.Setbacks++
	return next
}

// strike blames both ends of a link. If two workers cannot reach each other, one must
// sit out; if one can reach no other, its strikes mount fastest.
func (r *Recovery) strike(from, to string) (bench string, period time.Duration) {
	r.strikes[from]++
	r.strikes[to]++
	for _, id := range []string{to, from} {
		if r.strikes[id] >= mostStrikes {
			clear(r.strikes)
			r.benched[id] = min(max(firstBench, 2*r.benched[id]), lastBench)
			return id, r.benched[id]
		}
	}
	return "", 0
}
