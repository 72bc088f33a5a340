package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/geospec/geospec/pkg/analysis"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Prove or refute that coupled oscillators synchronize",
		Example: `  geospec sync --model sphere --n 20000 --d 64 --degree 200
  geospec sync --graph grid.edges --trials 32 --out states`,
	}
	return jobCommand(cmd, func() func(*geospecv1.JobSpec) error {
		trials := count(analysis.DefaultTrials)
		cmd.Flags().Var(&trials, "trials", "how many random starts to simulate; 0 runs only the tests")
		tol := cmd.Flags().Float64("tol", analysis.DefaultStepError, "the error allowed in one step of a trial, in radians")
		solver := solverFlags(cmd, 0)
		return func(spec *geospecv1.JobSpec) error {
			spec.Task = &geospecv1.JobSpec_Sync{Sync: &geospecv1.SyncTask{Trials: given(cmd, "trials", uint32(trials))}}
			spec.Solver = solver()
			spec.Solver.Tol = given(cmd, "tol", *tol)
			return nil
		}
	})
}

func (s *summary) sync(r *geospecv1.Result) {
	found := r.GetSync()
	if found == nil {
		return
	}
	switch analysis.SyncReason(found.GetReason()) {
	case analysis.OneVertex:
		s.line("verdict", "synchronizes: there is only one vertex")
	case analysis.SmallCondition:
		s.line("verdict", "synchronizes: proven by the condition number, with failure probability %.0e", found.GetFailureProbability())
	case analysis.Disconnected:
		s.line("verdict", "does not synchronize: the graph has %s", counted(r.GetGraph().GetComponents(), "component", ""))
	case analysis.StableStateMet:
		w := found.GetWitness()
		s.line("verdict", "does not synchronize: a stable state has unequal phases, with failure probability %.0e", found.GetFailureProbability())
		s.line("witness", "within %.1e of the end of trial %d (counted from 0): speed at most %.1e, curvature at least %.3g",
			w.GetRadius(), w.GetTrial(), w.GetSpeed(), w.GetCurvature())
	default:
		s.line("verdict", "UNDECIDED: no test passed and no witness was found")
	}
	if found.ConditionNumber != nil {
		s.line("condition", "%.4g for the %s%s", found.GetConditionNumber(), found.GetConditionOperator(),
			describeTest(found.ConditionBound, found.GetConditionPassed(), analysis.ConditionLimit))
	}
	if found.Delta != nil {
		s.line("delta", "%.4g%s", found.GetDelta(), describeTest(found.DeltaBound, found.GetDeltaPassed(), analysis.DeltaLimit))
	}
	s.trials(found)
	if !found.GetConverged() {
		s.line("evidence", "%s", ending(found))
	}
}

// describeTest follows a spectral test's estimate with its bound and its answer.
func describeTest(bound *float64, passed bool, limit float64) string {
	text := " or more"
	if bound != nil {
		text = fmt.Sprintf(", at most %.4g", *bound)
	}
	if passed {
		return fmt.Sprintf("%s: passes, being below %.4g", text, limit)
	}
	return fmt.Sprintf("%s: does not pass, which takes less than %.4g", text, limit)
}

func (s *summary) trials(found *geospecv1.Sync) {
	outcomes, least := map[analysis.TrialOutcome]int{}, 1.0
	for _, trial := range found.GetTrials() {
		outcomes[analysis.TrialOutcome(trial.GetOutcome())]++
		if order := trial.GetOrder(); len(order) > 0 {
			least = min(least, order[len(order)-1])
		}
	}
	var parts []string
	add := func(outcome analysis.TrialOutcome, words string) {
		if n := outcomes[outcome]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, words))
		}
	}
	add(analysis.Synchronized, "synchronized")
	add(analysis.AtRest, "at rest with unequal phases")
	add(analysis.Moving, "still moving")
	if len(parts) == 0 {
		return
	}
	s.line("trials", "%s; lowest final order %.4g", strings.Join(parts, ", "), least)
	if found.GetVerdict() == geospecv1.Verdict_VERDICT_UNDECIDED && outcomes[analysis.Synchronized] > 0 {
		s.line("", "trials that synchronize prove nothing about other starts")
	}
}
