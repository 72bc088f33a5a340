package job

import (
	"cmp"
	"math"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A time limit must fit a time.Duration.
const mostSeconds = 1e9

func (p *Plan) resolveLimits(iterations uint32) error {
	p.Spec.Solver = cmp.Or(p.Spec.GetSolver(), &geospecv1.Solver{})
	p.Spec.Solver.MaxIterations = cmp.Or(p.Spec.Solver.MaxIterations, &iterations)
	if limit := p.Spec.GetSolver().GetTimeLimitSeconds(); !(limit >= 0 && limit <= mostSeconds) {
		return fault.Fieldf("time_limit_seconds", "the time limit must be between 0 and %g seconds, not %g", mostSeconds, limit)
	}
	return nil
}

func (p *Plan) resolveEigensolver() error {
	err := p.resolveLimits(eigen.DefaultMaxIterations)
	solver := p.Spec.GetSolver()
	if solver.Gap != nil || solver.MaxRank != nil {
		return fault.Fieldf(programField(solver), "gap and max-rank apply to a semidefinite program, and this job is an eigensolve, which takes tol")
	}
	solver.Tol = cmp.Or(solver.Tol, new(eigen.DefaultTolerance))
	return err
}

// programField names a field for semidefinite programs that a solver has set.
func programField(solver *geospecv1.Solver) string {
	if solver.Gap != nil {
		return "gap"
	}
	return "max_rank"
}

func (p *Plan) resolveSDPSolver() error {
	err := p.resolveLimits(linalg.DefaultSDPIterations)
	solver := p.Spec.GetSolver()
	if solver.Tol != nil {
		return fault.Fieldf("tol", "tol applies to an eigensolve, and this job is a semidefinite program, which takes gap")
	}
	if solver.MaxRank != nil && solver.GetMaxRank() == 0 {
		return fault.Fieldf("max_rank", "the rank limit must be between 1 and %d, not 0", linalg.MaxPairs)
	}
	solver.Gap = cmp.Or(solver.Gap, new(linalg.DefaultGap))
	return err
}

func (p *Plan) control() eigen.Control {
	solver := p.Spec.GetSolver()
	control := eigen.Control{Tolerance: solver.GetTol(), MaxIterations: int(solver.GetMaxIterations())}
	if solver.GetTimeLimitSeconds() > 0 { // which costs memory, and has no clock until the job runs
		control.Expired = func() bool { return false }
	}
	return control
}

func (p *Plan) sdpControl() linalg.SDPControl {
	solver := p.Spec.GetSolver()
	return linalg.SDPControl{
		Gap: solver.GetGap(), MaxIterations: int(solver.GetMaxIterations()), MaxRank: int(solver.GetMaxRank()),
	}
}

// digits returns how far a falling error has come from 1 to its goal.
func digits(err, goal float64) float64 { return min(0.99, max(0, math.Log(err)/math.Log(goal))) }

// spent returns how far a solver has come towards its limit on iterations.
func spent(iteration, limit int) float64 { return min(0.99, float64(iteration)/float64(limit)) }

// trace records a change in a solver's error. A full record loses every other point.
func (r *runner) trace(iteration int, value float64) {
	const mostPoints = 256
	c := cmp.Or(r.result.GetConvergence(), &geospecv1.Convergence{})
	r.result.Convergence = c
	if last := len(c.Errors) - 1; last >= 0 && c.Errors[last] == value || math.IsInf(value, 0) {
		return
	}
	if len(c.Errors) == mostPoints {
		for i := range mostPoints / 2 {
			c.Iterations[i], c.Errors[i] = c.Iterations[2*i], c.Errors[2*i]
		}
		c.Iterations, c.Errors = c.Iterations[:mostPoints/2], c.Errors[:mostPoints/2]
	}
	c.Iterations, c.Errors = append(c.Iterations, uint32(iteration)), append(c.Errors, value)
}

// watchEigen returns the control of an eigensolve that is a share of its phase. There is no
// estimate of the residual before the basis first fills, so that counts for a little.
func (r *runner) watchEigen(share float64) eigen.Control {
	const firstFill = 0.25
	control, fraction := r.control(), 0.0
	control.Expired, control.Progress = r.expired, func(p eigen.Progress) {
		update := &geospecv1.Progress{Phase: PhaseSolve, Iteration: uint32(p.Iteration)}
		fraction = max(fraction, firstFill*p.Fill, spent(p.Iteration, control.MaxIterations))
		if p.Residual < 1 {
			fraction = max(fraction, firstFill+(1-firstFill)*digits(p.Residual, control.Tolerance))
			update.Residual = &p.Residual
			r.trace(p.Iteration, p.Residual)
		}
		update.Fraction, r.iteration = share*fraction, update.GetIteration()
		r.progress(update)
	}
	return control
}

func (r *runner) watchSDP() linalg.SDPControl {
	control, fraction := r.sdpControl(), 0.0
	control.Expired, control.Progress = r.expired, func(p linalg.SDPProgress) {
		if fraction = max(fraction, spent(p.Iteration, control.MaxIterations)); p.Gap > 0 {
			reached := digits(p.Gap, control.Gap)
			fraction = max(fraction, reached*reached) // each digit takes longer than the last
			r.trace(p.Iteration, p.Gap)
		}
		r.progress(&geospecv1.Progress{
			Phase: PhaseSolve, Fraction: fraction, Iteration: uint32(p.Iteration), Objective: &p.Objective, Gap: &p.Gap,
		})
	}
	return control
}
