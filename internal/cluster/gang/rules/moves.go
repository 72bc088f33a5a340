package rules

import "time"

// Change is how a job's offer differs from its attempt's workers.
type Change int32

// The changes.
const (
	Unchanged Change = iota
	Grown
	Shrunk // whether or not it also has newcomers
)

// SettleTime is how long an offer must have differed to be settled. It lets workers that
// start together join together.
const SettleTime = time.Second

// Step is what an attempt does next.
type Step int

// The steps.
const (
	GoOn Step = iota
	Save      // a checkpoint, and then ask again
	Move      // to the workers on offer
)

// WhileBuilding decides whether a job that is building its graph moves. A join keeps its
// finished pieces, so any moment in it is a safe point. Other builds would lose their work,
// and move only if they must.
func WhileBuilding(change Change, settled, joins bool) Step {
	if change == Shrunk || change == Grown && settled && joins {
		return Move
	}
	return GoOn
}

// SafePoint is a solver between two batches.
type SafePoint struct {
	Change   Change
	Outgrown bool // the next batch needs more memory than its workers have for it
	Unsaved  bool // it has worked since its last checkpoint
	Due      bool // by its [Pace]
}

// Step saves the work when that is due or the job cannot stay on its workers. A job moves
// only with all its work saved, so newcomers wait for a checkpoint.
func (p SafePoint) Step() Step {
	mustMove := p.Outgrown || p.Change == Shrunk
	switch {
	case p.Unsaved && (mustMove || p.Due):
		return Save
	case !p.Unsaved && (mustMove || p.Change == Grown):
		return Move
	default:
		return GoOn
	}
}
