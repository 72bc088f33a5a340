package analysis

import (
	"cmp"
	"fmt"
	"math"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/linalg"
)

// Limits and defaults of [Synchronize].
const (
	DefaultTrials         = 8
	MaxTrials             = 256
	DefaultStepError      = 1e-5
	DefaultSyncIterations = 1_000_000
	DefaultTrialEffort    = 20_000

	leastStepError, mostStepError = 1e-10, 1e-2

	// Products include the self-loops, whose terms then cancel. Loops that outweigh
	// the edges by more than this would leave mostly rounding error.
	heaviestLoops = 1e8
)

// SyncOptions describe a study of synchronization.
type SyncOptions struct {
	Trials int

	// StepError bounds the estimated error of one step of a trial, as the root mean
	// square over the phases.
	StepError float64

	// TrialEffort bounds the iterations spent on each batch of trials. Reaching it
	// leaves trials moving, and the run still counts as complete.
	TrialEffort int

	// MaxIterations cuts the run short. An iteration is a Lanczos step, the start
	// of a Lanczos run, or an evaluation of the velocities of a batch of trials.
	MaxIterations int

	// Expired, if not nil, is asked between iterations whether time is up.
	Expired func() bool

	// Progress, if not nil, is told of each iteration and the share of the work done.
	Progress func(iteration int, share float64)
}

// Validate refuses options that no run can meet.
func (o SyncOptions) Validate() error {
	switch {
	case o.Trials < 0 || o.Trials > MaxTrials:
		return fmt.Errorf("the number of trials must be between 0 and %d, not %d", MaxTrials, o.Trials)
	case !(o.StepError >= leastStepError && o.StepError <= mostStepError):
		return fmt.Errorf("the tolerance of a trial's step must be between %g and %g, not %g",
			leastStepError, mostStepError, o.StepError)
	case o.TrialEffort < 1:
		return fmt.Errorf("the effort for a batch of trials must be at least 1, not %d", o.TrialEffort)
	case o.MaxIterations < 1:
		return fmt.Errorf("the iteration limit must be at least 1, not %d", o.MaxIterations)
	}
	return nil
}

// Columns returns the most columns that [Synchronize] holds at once, counting the
// storage that an engine keeps for blocks of each width.
func (o SyncOptions) Columns() int {
	const singles = 12
	if o.Trials == 0 {
		return singles + linalg.ProofColumns + linalg.BlockWidth
	}
	// The phases, the padding of their last batch, and a batch at work. A test of a
	// Hessian takes less than that batch.
	return singles + o.Trials + linalg.BlockWidth + flowBlocks*linalg.BlockWidth
}

// SyncReason says what a verdict on synchronization rests on.
type SyncReason string

// The reasons. The first two prove that a graph synchronizes, and the others refute it.
const (
	OneVertex      SyncReason = "one-vertex"
	SmallCondition SyncReason = "condition-number"
	Disconnected   SyncReason = "disconnected"
	StableStateMet SyncReason = "stable-state"
)

// Synchrony is the outcome of [Synchronize]. Its verdict and all its bounds hold
// together, except with [linalg.FailureProbability].
type Synchrony struct {
	Verdict linalg.Verdict
	Reason  SyncReason // empty if the verdict is Undecided

	// Condition is λ_n/λ₂ of ConditionOperator, the better of the two Laplacians.
	// Delta is the δ of Lemma 6.1. Each is nil if it is not finite, or if the run
	// stopped before it.
	Condition, Delta  *SpectralTest
	ConditionOperator Operator

	Trials  []Trial
	Phases  linalg.Tall  // where the trials ended, a column each, in (−π, π]
	Witness *StableState // if the reason is StableStateMet

	Iterations int
	Stop       linalg.Stop
}

// Synchronize asks whether almost every start of the Kuramoto oscillators
//
//	dθ_i/dt = Σ_j A_ij sin(θ_j − θ_i)
//
// ends with equal phases, on a graph with so many connected components. Weights
// must not be negative. A run that stops short returns what it has, without an
// error: check [Synchrony.Stop].
func Synchronize(s *linalg.Space, g Graph, components int, opts SyncOptions) (*Synchrony, error) {
	if err := cmp.Or(fault.Input(opts.Validate()), checkWeights(g)); err != nil {
		return nil, err
	}
	// The starts are drawn first, so that they do not depend on how the tests go.
	result := &Synchrony{Verdict: linalg.Undecided, Phases: randomPhases(s, opts.Trials)}
	net, err := newOscillators(s, g, opts)
	if err != nil {
		return nil, err
	}
	defer s.Free(net.degrees, net.rowSums, net.ones)

	if g.Stats.Entries > 0 {
		if err := net.testSpectra(result, components == 1); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Rows() == 1:
		result.Verdict, result.Reason = linalg.Proven, OneVertex
	case components > 1:
		result.Verdict, result.Reason = linalg.Refuted, Disconnected
	case result.Condition != nil && result.Condition.Passed:
		// The paper's test passes only where this one has: δ bounds the Laplacian's
		// condition number by (1 + δ)/(1 − δ).
		result.Verdict, result.Reason = linalg.Proven, SmallCondition
	}
	if err := net.runTrials(result); err != nil {
		return nil, err
	}
	result.Iterations, result.Stop = net.iterations, net.stop
	return result, s.Flush()
}

// oscillators is a graph seen as couplings, and the accounts of one run. Weights
// are measured in units of the largest degree, and time in the inverse of that, so
// that no square overflows or vanishes.
//
// A self-loop cancels in the Laplacian, the velocity, the energy and the Hessian,
// provided that it is in both the product and rowSums. It stays out of degrees.
type oscillators struct {
	SyncOptions
	space *linalg.Space
	graph Graph
	n     float64

	degrees, rowSums, ones linalg.Block // single columns, in the graph's own units

	unit      float64 // the largest degree, or 1 without edges
	volume    float64 // the sum of the degrees
	magnitude float64 // the largest row sum, or 1 if that is less

	noise       float64 // relative, of a product: see [linalg.ProductNoise]
	speedNoise  float64 // bounds the length of a velocity's rounding error
	energyNoise float64

	// stiffness bounds the norm of every Hessian H, and softness estimates its second
	// eigenvalue from above. Both follow from the Laplacian, since −L ⪯ H ⪯ L.
	stiffness, softness float64

	proofs       int // Lanczos runs so far
	witnessSteps int // spent on Hessians
	iterations   int
	share        float64 // of the work, roughly
	stop         linalg.Stop
}

func newOscillators(s *linalg.Space, g Graph, opts SyncOptions) (*oscillators, error) {
	if g.Stats.Negative {
		return nil, fault.Inputf("synchronization needs weights that are not negative")
	}
	o := &oscillators{
		SyncOptions: opts, space: s, graph: g, n: float64(s.Rows()),
		degrees: s.New(1), rowSums: linalg.Degrees(s), ones: s.New(1),
		noise: productNoise(g), stiffness: 2, softness: 2, stop: linalg.Converged,
	}
	s.AddToRows(o.ones, []float64{1})
	s.Magnitudes(o.degrees)
	volume := s.QueueColumnSums(o.degrees)
	peak, err := s.ColumnPeak(o.degrees)
	if err != nil {
		return nil, err
	}
	o.unit = cmp.Or(peak[0], g.Stats.MaxRowSum, 1)
	o.volume, o.magnitude = volume.Values[0]/o.unit, max(1, g.Stats.MaxRowSum/o.unit)
	if o.magnitude > heaviestLoops {
		return nil, fault.Inputf("a self-loop weighs %.3g times the edges of any vertex, which rounding error would hide: "+
			"remove the self-loops, since they do not affect synchronization", o.magnitude)
	}

	scaled := s.New(1)
	defer s.Free(scaled)
	s.Scale(scaled, 1/o.unit, o.rowSums)
	total, squares := s.QueueColumnSums(scaled), s.QueueDot(linalg.Tall{scaled}, linalg.Tall{scaled})
	if err := s.Flush(); err != nil {
		return nil, err
	}
	// Beside its row sum, a velocity has a rounding for each entry of the row and
	// four more, and 2√2 times the error of a sine.
	const roundoff = 0x1p-53
	relative := float64(g.Stats.MaxDegree+8)*roundoff + 4*linalg.CosSinError
	o.speedNoise, o.energyNoise = relative*math.Sqrt(squares.Values[0]), o.noise*total.Values[0]
	return o, nil
}

// spend reports whether the run may take another iteration, and counts it. The
// clock is read nowhere else, so an iteration limit can repeat a timed run.
func (o *oscillators) spend() bool {
	switch {
	case o.stop != linalg.Converged:
	case o.iterations >= o.MaxIterations:
		o.stop = linalg.IterationLimit
	case o.iterations > 0 && o.Expired != nil && o.Expired():
		o.stop = linalg.TimeLimit
	default:
		if o.iterations++; o.Progress != nil {
			o.Progress(o.iterations, o.share)
		}
	}
	return o.stop == linalg.Converged
}

// prove tests a claim with the next share of the chance of failure. Its proof has
// no steps if the run has stopped.
func (o *oscillators) prove(op linalg.Operator, claim linalg.Claim) (linalg.Proof, error) {
	if !o.spend() {
		return linalg.Proof{Verdict: linalg.Undecided}, nil
	}
	o.proofs++
	claim.Failure, claim.Halt = linalg.FailureShare(o.proofs), func() bool { return !o.spend() }
	return linalg.ProveAbove(o.space, op, claim)
}

// randomPhases returns uniform starts, in batches of a width that the kernels favour.
func randomPhases(s *linalg.Space, trials int) linalg.Tall {
	// A wrapped normal angle with this deviation is uniform to within e⁻¹²⁸.
	const deviation = 16
	if trials > 1 {
		trials = (trials + linalg.BlockWidth - 1) / linalg.BlockWidth * linalg.BlockWidth
	}
	phases := s.NewTall(trials)
	for _, b := range phases {
		s.Random(b)
		s.Scale(b, deviation, b)
		s.Wrap(b)
	}
	return phases
}

// runTrials moves each batch of phases to its end, and looks there for a witness
// while the verdict is open.
func (o *oscillators) runTrials(result *Synchrony) error {
	start := o.share
	for i, phases := range result.Phases {
		first, part := len(result.Trials), (1-start)/float64(len(result.Phases))
		o.share = start + float64(i)*part
		trials, err := o.simulate(phases, min(phases.Width, o.Trials-first), part)
		if err != nil {
			return err
		}
		var columns []int
		for j, trial := range trials {
			result.Trials, columns = append(result.Trials, trial.Trial), append(columns, j)
			if result.Verdict != linalg.Undecided || trial.Outcome == Synchronized {
				continue
			}
			if result.Witness, err = o.stableStateNear(phases, j); err != nil {
				return err
			}
			if result.Witness != nil {
				result.Verdict, result.Reason, result.Witness.Trial = linalg.Refuted, StableStateMet, first+j
			}
		}
		if len(trials) < phases.Width {
			result.Phases[i] = o.space.Select(linalg.Tall{phases}, columns)[0]
		}
	}
	return nil
}
