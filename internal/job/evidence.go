package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Ending is the part of a result that says how its solver ended.
type Ending interface {
	GetConverged() bool
	GetStop() string
	GetIterations() uint32
}

// Evidence says how a job's solver ended, in the same terms for every kind of job.
type Evidence struct {
	Converged  bool
	Stop       linalg.Stop
	Iterations uint32
	Error      *float64 // at the end, by the measure of the result's convergence; nil if it has none

	lack string // what is missing, unless it converged
}

// EvidenceOf reads a result, which may be nil.
func EvidenceOf(result *geospecv1.Result) Evidence { return taskOf(result.GetSpec()).evidence(result) }

// Shortfall says why a result is not a success, or returns nil.
func Shortfall(result *geospecv1.Result) error {
	e := EvidenceOf(result)
	if e.Converged {
		return nil
	}
	return fmt.Errorf("not converged: stopped by %s at iteration %d: %s", cmp.Or(stoppers[e.Stop], string(e.Stop)), e.Iterations, e.lack)
}

var stoppers = map[linalg.Stop]string{
	linalg.TimeLimit:      "--time-limit",
	linalg.IterationLimit: "--max-iterations",
	linalg.RankLimit:      "--max-rank",
	linalg.Rounding:       "rounding error",
}

func ended(e Ending, finalError *float64, lack string) Evidence {
	return Evidence{Converged: e.GetConverged(), Stop: linalg.Stop(e.GetStop()), Iterations: e.GetIterations(), Error: finalError, lack: lack}
}

// eigenEvidence is that of a job whose solver is one eigensolve.
func (p *Plan) eigenEvidence(spectrum *geospecv1.Spectrum) Evidence {
	e := ended(spectrum, nil, "")
	if len(spectrum.GetResiduals()) == 0 {
		return e
	}
	if spectrum.GetNorm() > 0 {
		e.Error = new(slices.Max(spectrum.GetResiduals()) / spectrum.GetNorm())
	}
	e.lack, _ = eigen.Shortfall(&eigen.Pairs{
		Residuals: spectrum.GetResiduals(), Norm: spectrum.GetNorm(), Allowed: spectrum.GetAllowedResidual(), Stop: e.Stop,
	}, p.Spec.GetSolver().GetTol())
	return e
}

// bracket is the part of a result that encloses a program's optimum.
type bracket interface {
	GetSdpValue() float64
	GetUpperBound() float64
	GetGap() float64
}

// gapState says what a program that was not solved still lacks. The reported gap can
// be within the goal, since the solver holds a value below 1 to its own scale.
func gapState(b bracket, goal float64, certifies bool) string {
	const unfinished = "the search for a certificate was not complete"
	value, width := b.GetSdpValue(), b.GetUpperBound()-b.GetSdpValue()
	if b.GetGap() > goal {
		return fmt.Sprintf("the gap is %.1e, and --gap %g", b.GetGap(), goal)
	}
	if certifies && width <= goal*math.Abs(value) {
		return "the gap is met, but " + unfinished
	}
	state := fmt.Sprintf("the bound is %.1e above the value %.1e, and --gap %g is relative to the value, not to 1",
		width, value, goal)
	if certifies {
		state += "; or else " + unfinished
	}
	return state
}
