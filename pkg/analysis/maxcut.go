package analysis

import (
	"cmp"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/linalg"
)

// MaxCutOptions describe a search for a large cut.
type MaxCutOptions struct {
	linalg.SDPControl
}

// Validate refuses options that are impossible on so many vertices.
func (o MaxCutOptions) Validate(int) error { return o.SDPControl.Validate() }

// Columns returns the most columns that [MaxCut] holds at once on n vertices.
// Rounding takes fewer than the solver.
func (o MaxCutOptions) Columns(n int) int { return o.SDPControl.Columns(n) + 1 }

// Cut is the outcome of [MaxCut]. No cut weighs more than the relaxation's Bound.
type Cut struct {
	linalg.Relaxation

	// BoundProven says that Bound rests on Gershgorin's theorem or on
	// linalg.ProveAbove, with rounding error allowed for. It always does.
	BoundProven bool

	Labels linalg.Block // a single column of ±1, whose first entry is +1
	Weight float64      // of the edges whose ends have different labels
}

// MaxCut solves the semidefinite relaxation of the maximum cut, and rounds it.
// Weights may be negative. A run that stops short returns what it has, without an
// error: check [linalg.Relaxation.Stop].
func MaxCut(s *linalg.Space, g Graph, opts MaxCutOptions) (*Cut, error) {
	if err := cmp.Or(fault.Input(opts.Validate(s.Rows())), checkWeights(g)); err != nil {
		return nil, err
	}
	program, err := cutProgram(s, g)
	if err != nil {
		return nil, err
	}
	defer s.Free(program.Weights)
	solution, err := linalg.SolveSDP(s, program, linalg.SDPOptions{SDPControl: opts.SDPControl})
	if err != nil {
		return nil, err
	}
	effort := fullEffort
	if solution.Stop == linalg.TimeLimit || solution.Stop == linalg.IterationLimit {
		effort = hurriedEffort
	}
	labels, form, err := roundCut(s, solution.Factor, program.Weights, effort)
	if err != nil {
		return nil, err
	}
	cut := &Cut{Relaxation: solution.Relaxation, BoundProven: true, Labels: labels, Weight: program.Offset - form/4}
	if cut.Weight > cut.Value {
		// A cut is a feasible point too.
		cut.Value, cut.Rank, cut.Gap = cut.Weight, 1, linalg.RelativeGap(cut.Weight, cut.Bound)
	}
	if err := linalg.FixSigns(s, linalg.Tall{labels}); err != nil {
		return nil, err
	}
	return cut, s.Flush()
}
