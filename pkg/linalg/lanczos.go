package linalg

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// Residual estimates mean nothing below this share of the norm.
	estimateFloor = 4 * epsilon

	// Estimates under stallLevel that fail to improve for stallChecks checks
	// in a row have reached their floor.
	stallLevel  = 1024 * epsilon
	stallChecks = 20

	// cancellation is the share of its terms below which an operator is zero.
	cancellation = 64 * epsilon

	// Values far below the norm could meet the tolerance without one correct
	// digit. So residuals also aim for this share of the largest wanted value,
	// as long as that is no less than deepestShare of the tolerance.
	valueShare   = 1e-3
	deepestShare = 1e-4

	// Residuals above this share of the norm come too soon to show that no
	// eigenvalue lies further out.
	looseResidual = 1e-3
)

// lanczos decides when a Krylov decomposition grows, restarts and is done.
type lanczos struct {
	krylov
	opts              EigenOptions
	pairs, keep, size int

	iteration int
	margin    float64   // the share of the tolerance that estimates must reach
	locked    []float64 // the wanted values when the current search for copies began
	history   history
	stall     stall
}

func newLanczos(s *Space, op Operator, opts EigenOptions) *lanczos {
	l := &lanczos{opts: opts, pairs: opts.Pairs(s.Rows()), margin: 1}
	l.keep, l.size = basisSize(s.Rows(), l.pairs)
	l.krylov = krylov{space: s, op: op, projected: mat.NewDense(l.size, l.size, nil)}
	return l
}

func (l *lanczos) solve() (*Eigenpairs, error) {
	if l.size == l.space.Rows() {
		return l.solveWhole()
	}
	l.next = l.space.New(BlockWidth)
	defer func() { l.space.Free(l.next) }()
	if err := l.reseed(); err != nil {
		return nil, err
	}
	for {
		if err := l.step(); err != nil {
			return nil, err
		}
		l.iteration++
		l.report()
		full := l.basis.Columns()+BlockWidth > l.size
		due := full || l.history.due(l.iteration)
		limit := l.limit()
		if !due && limit == "" {
			continue
		}

		sel, err := l.selection()
		if err != nil {
			return nil, err
		}
		l.history.record(l.iteration, sel.worst(), l.target(sel))
		settled := due && l.settled(sel)
		switch {
		case settled && !l.mayHideCopies(sel):
			result, err := l.verify(sel)
			if err != nil {
				return nil, err
			}
			// Estimates can flatter by a rounding error, so aim lower once.
			if result.Stop == Converged || l.margin < 1 || limit != "" {
				return l.finish(result), nil
			}
			l.margin, l.history = 0.1, history{}
		case limit != "":
			result, err := l.verify(sel)
			if err != nil {
				return nil, err
			}
			result.Stop = limit
			return l.finish(result), nil
		case settled:
			l.restart(sel.ritzPairs, sel.wanted())
			l.locked, l.history = sel.wantedValues(), history{}
			if err := l.reseed(); err != nil {
				return nil, err
			}
		case full:
			l.thickRestart(sel)
			if l.stall.observe(sel.worst()) {
				l.grow()
			}
		}
	}
}

// solveWhole handles a space too small for a Krylov basis to save anything.
func (l *lanczos) solveWhole() (*Eigenpairs, error) {
	if err := l.span(); err != nil {
		return nil, err
	}
	l.iteration = 1
	sel, err := l.selection()
	if err != nil {
		return nil, err
	}
	result, err := l.verify(sel)
	if err != nil {
		return nil, err
	}
	return l.finish(result), nil
}

func (l *lanczos) selection() (selection, error) {
	pairs, err := l.ritz()
	if err != nil {
		return selection{}, err
	}
	return pairs.choose(l.opts.Which, l.pairs, l.resolution()), nil
}

func (l *lanczos) thickRestart(sel selection) {
	l.restart(sel.ritzPairs, append(sel.wanted(), sel.spares(l.keep, l.size, l.target(sel))...))
}

// grow enlarges the basis, which may be too small to hold a cluster of values.
func (l *lanczos) grow() {
	l.size = min(2*l.size, grownSize(l.space.Rows(), l.size))
	old := l.projected
	l.projected = mat.NewDense(l.size, l.size, nil)
	l.projected.Copy(old)
}

// tolerance returns the largest residual that counts as converged.
func (l *lanczos) tolerance() float64 {
	if noise := cancellation * l.opts.Terms; l.norm <= noise {
		return noise
	}
	return l.opts.Tolerance * l.norm
}

// resolution returns the distance within which two Ritz values are the same.
func (l *lanczos) resolution() float64 { return max(l.tolerance(), stallLevel*l.norm) }

// mayHideCopies reports whether the selection calls for another search.
func (l *lanczos) mayHideCopies(sel selection) bool {
	if len(sel.crowded(l.resolution())) == 0 {
		return false
	}
	return l.locked == nil || floats.Distance(l.locked, sel.wantedValues(), math.Inf(1)) > l.resolution()
}

// target returns the level that the residual estimates must reach.
func (l *lanczos) target(sel selection) float64 {
	goal := l.margin * l.tolerance()
	if l.mayHideCopies(sel) {
		goal = lockShare * l.tolerance()
	}
	if l.norm > cancellation*l.opts.Terms {
		largest := floats.Norm(sel.wantedValues(), math.Inf(1))
		goal = min(goal, max(valueShare*largest, deepestShare*l.tolerance()))
	}
	return max(goal, estimateFloor*l.norm)
}

// hasty reports whether loose residuals have come in fewer steps than it takes to
// bring a Ritz value within the tolerance of an end of the spectrum. By Kuczyński
// and Woźniakowski that is ln(16√n)/√(2·tol), for nine random starts in ten.
func (l *lanczos) hasty(sel selection) bool {
	logarithm := math.Ln2 / 2 * float64(8+bits.Len(uint(l.space.Rows())))
	return sel.worst() > looseResidual*l.norm && float64(l.iteration)*math.Sqrt(2*l.opts.Tolerance) < logarithm
}

// settled reports whether more steps from this start would change nothing.
func (l *lanczos) settled(sel selection) bool {
	stalled := sel.worst() <= stallLevel*l.norm && l.history.idle >= stallChecks
	if sel.worst() > l.target(sel) && !stalled || l.hasty(sel) || sel.contested(l.resolution()) {
		return false
	}
	return l.locked == nil || sel.searched(sel.crowded(l.resolution()), l.resolution())
}

// limit returns the limit that has been reached, if any.
func (l *lanczos) limit() Stop {
	switch {
	case l.basis.Columns() < l.pairs:
		return ""
	case l.iteration >= l.opts.MaxIterations:
		return IterationLimit
	case l.opts.Expired != nil && l.opts.Expired():
		return TimeLimit
	}
	return ""
}

// verify restarts with the wanted vectors in front and measures their residuals.
func (l *lanczos) verify(sel selection) (*Eigenpairs, error) {
	l.thickRestart(sel)
	residuals, err := l.residuals(l.pairs)
	if err != nil {
		return nil, err
	}
	result := &Eigenpairs{
		Values: sel.wantedValues(), Residuals: residuals,
		Norm: l.norm, Allowed: l.tolerance(), Iterations: l.iteration, Stop: Rounding,
	}
	if slices.Max(residuals) <= l.tolerance() {
		result.Stop = Converged
	}
	return result, nil
}

// finish hands the front of a verified basis to the result and frees the rest.
func (l *lanczos) finish(result *Eigenpairs) *Eigenpairs {
	for _, b := range l.basis {
		switch missing := l.pairs - result.Vectors.Columns(); {
		case missing >= b.Width:
			result.Vectors = append(result.Vectors, b)
		case missing > 0:
			front := view(identity(b.Width), 0, b.Width, 0, missing)
			result.Vectors = append(result.Vectors, l.space.replace(Tall{b}, front)...)
		default:
			l.space.Free(b)
		}
	}
	return result
}

func (l *lanczos) report() {
	if l.opts.Progress == nil {
		return
	}
	progress := Progress{Iteration: l.iteration, Fill: float64(l.basis.Columns()) / float64(l.size), Residual: 1}
	if l.history.at > 0 && l.norm > 0 {
		progress.Residual = l.history.worst / l.norm
	}
	l.opts.Progress(progress)
}
