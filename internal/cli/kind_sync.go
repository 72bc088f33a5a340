package cli

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/pkg/analysis"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var syncKind = kind{
	name:  "sync",
	short: "Prove or refute that coupled oscillators synchronize",
	example: `  geospec sync --model sphere --n 20000 --d 64 --degree 200
  geospec sync --graph grid.edges --trials 32 --out states`,
	flags:   syncFlags,
	summary: (*summary).sync,
	pictures: always(
		report.Picture{Name: "order", Title: "Order parameter of each trial", Draw: drawOrder},
		report.Picture{Name: "energy", Title: "Energy of each trial", Draw: drawEnergy},
		report.Picture{Name: "phases", Title: "Final phases", Draw: drawPhases},
	),
	headlines: []string{"sync.condition_number", "sync.delta"},
}

func syncFlags(cmd flagged, spec *geospecv1.JobSpec) {
	task := &geospecv1.SyncTask{}
	spec.Task, spec.Solver = &geospecv1.JobSpec_Sync{Sync: task}, &geospecv1.Solver{}
	optionalCount(cmd, &task.Trials, "trials", analysis.DefaultTrials, "how many random starts to simulate; 0 runs only the tests")
	optionalNumber(cmd, &spec.Solver.Tol, "tol", analysis.DefaultStepError, "the error allowed in one step of a trial, in radians")
	limitFlags(cmd, spec.GetSolver())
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

func drawOrder(_ context.Context, j report.Job, f *figure.Figure) error {
	f.Y = figure.Axis{Label: "order parameter", Zero: true}
	f.Caption = "It is 1 when all phases are equal. Trials that synchronize do not prove that every start does."
	addTrials(f, j.Result.GetSync().GetTrials(), (*geospecv1.Trial).GetOrder)
	f.Rule("equal phases", figure.Grey, 1)
	return nil
}

func drawEnergy(_ context.Context, j report.Job, f *figure.Figure) error {
	f.Y = figure.Axis{Label: "energy", Zero: true}
	f.Caption = "The sum over edges of 1 − cos(θᵢ − θⱼ). A trial that levels off above 0 has not synchronized."
	addTrials(f, j.Result.GetSync().GetTrials(), (*geospecv1.Trial).GetEnergy)
	return nil
}

// addTrials draws a curve for each of a few trials, evenly chosen.
func addTrials(f *figure.Figure, trials []*geospecv1.Trial, values func(*geospecv1.Trial) []float64) {
	const mostTrials, mostInLegend = 32, 8
	// Settling can take thousands of times longer than the first collapse.
	f.X = figure.Axis{Label: "time", Log: true}
	every := (len(trials) + mostTrials - 1) / mostTrials
	for i := 0; i < len(trials); i += every {
		f.Add(figure.Series{
			Name: fmt.Sprint("trial ", i), Style: figure.Line, Ink: figure.Ink(i / every), Quiet: len(trials) > mostInLegend,
			Points: figure.Zip(trials[i].GetTimes(), values(trials[i])),
		})
	}
	if every > 1 {
		f.Caption += fmt.Sprintf(" One trial in %d is shown.", every)
	}
}

// drawPhases shows the trial that is farthest from synchrony.
func drawPhases(ctx context.Context, j report.Job, f *figure.Figure) error {
	worst, most, why := -1, math.Inf(-1), "which ended with the most energy"
	for i, trial := range j.Result.GetSync().GetTrials() {
		if energy := trial.GetEnergy(); len(energy) > 0 && energy[len(energy)-1] > most {
			worst, most = i, energy[len(energy)-1]
		}
	}
	if witness := j.Result.GetSync().GetWitness(); witness != nil {
		worst, why = int(witness.GetTrial()), "the witness of a stable state"
	}
	if worst < 0 {
		f.Caption = "No trial was run."
		return nil
	}
	points, err := j.Scatter(ctx, f, job.PhasesArray, "", worst, 1)
	var sin, cos float64
	for _, p := range points {
		sin, cos = sin+math.Sin(p.Y), cos+math.Cos(p.Y)
	}
	for i, p := range points {
		points[i].Y = math.Remainder(p.Y-math.Atan2(sin, cos), 2*math.Pi)
	}
	f.Add(report.Cloud(points))
	f.Add(figure.Series{Name: "±π", Style: figure.Level, Ink: figure.Grey, Points: []figure.Point{{Y: -math.Pi}, {Y: math.Pi}}})
	f.Y.Label = "phase less the mean phase (radians)"
	f.Caption += fmt.Sprintf(" This is trial %d, %s. Equal phases lie along 0.", worst, why)
	return err
}
