package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/geospec/geospec/internal/figure"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/models"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A report draws at most so many trials, evenly chosen.
const mostTrials = 32

const bulkCaveat = " The predicted bulk is the noise alone: at a small d, the higher orders of the edge kernel lie beyond it."

// predictions says which of the theory's values describe the job's operator.
func (j Job) predictions() (top, bulk *float64) {
	spec, theory := j.Result.GetSpec(), j.Result.GetTheory()
	if theory.GetBulkEdge() <= 0 {
		return nil, nil
	}
	switch operator := analysis.Operator(spec.GetSpectrum().GetOperator()); {
	case operator == analysis.DoubleCentered, spec.GetEmbed().GetEstimator() == string(analysis.PaperEstimator),
		operator == analysis.PaperOperator(&models.Model{Kind: models.Kind(spec.GetModel().GetKind())}):
		return theory.TopMean, &theory.BulkEdge
	case operator.KeepsBulk():
		return nil, &theory.BulkEdge
	}
	return nil, nil
}

func (j Job) drawSpectrum(_ context.Context, f *figure.Figure) error {
	spectrum, task := j.Result.GetSpectrum(), j.Result.GetSpec().GetSpectrum()
	f.X, f.Y.Label = figure.Axis{Label: "position in descending order", Whole: true}, "eigenvalue"
	f.Caption = "The eigenvalues behind the embedding."
	if task != nil {
		f.Caption = fmt.Sprintf("The %s operator, with --which %s.", task.GetOperator(), task.GetWhich())
	}
	sound := figure.Series{Name: "eigenvalue", Style: figure.Dots}
	unsound := figure.Series{Name: "residual above the tolerance", Style: figure.Crosses, Ink: figure.Alarm}
	allowed := j.Result.GetSpec().GetSolver().GetTol() * spectrum.GetNorm()
	var positive, negative bool
	for i, v := range spectrum.GetEigenvalues() {
		series := &sound
		if !spectrum.GetConverged() && !(spectrum.GetResiduals()[i] <= allowed) {
			series = &unsound
		}
		series.Points = append(series.Points, figure.Point{X: float64(i + 1), Y: v})
		positive, negative = positive || v > 0, negative || v < 0
	}
	if e := j.Result.GetEmbedding(); len(e.GetCandidates()) > 0 {
		unused := figure.Series{Name: "left out", Style: figure.Dots, Ink: figure.Grey}
		for i := len(spectrum.GetEigenvalues()); i < len(e.GetCandidates()); i++ {
			unused.Points = append(unused.Points, figure.Point{X: float64(i + 1), Y: e.GetCandidates()[i]})
		}
		f.Add(unused)
		f.Caption = "The eigenvalues behind the embedding, and the others that its dimension was chosen by."
		if e.GetNoiseEdge() >= 2*slices.Min(e.GetCandidates())-e.GetCandidates()[0] { // or it would flatten them
			f.Rule("edge of noise", 1, e.GetNoiseEdge())
		}
	}
	f.Add(sound)
	top, bulk := j.predictions()
	if top != nil && positive {
		f.Rule(fmt.Sprintf("predicted mean of the top %d", j.Result.GetSpec().GetModel().GetD()), 1, *top)
	}
	if bulk != nil {
		edges := figure.Series{Name: "predicted edge of the bulk", Style: figure.Level, Ink: figure.Grey}
		if positive {
			edges.Points = append(edges.Points, figure.Point{Y: *bulk})
		}
		if negative {
			edges.Points = append(edges.Points, figure.Point{Y: -*bulk})
		}
		f.Add(edges)
		f.Caption += bulkCaveat
	}
	f.Add(unsound)
	return nil
}

func (j Job) drawDensity(_ context.Context, f *figure.Figure) error {
	density := j.Result.GetDensity()
	f.X.Label, f.Y = "eigenvalue", figure.Axis{Label: "density", Zero: true}
	f.Caption = "A smoothed estimate of the distribution of all the eigenvalues. A few outliers weigh too little to show."
	f.Add(figure.Series{Name: "estimated density", Style: figure.Line, Points: figure.Zip(density.GetPoints(), density.GetValues())})
	top, bulk := j.predictions()
	if top != nil {
		f.Add(figure.Series{Name: "predicted mean of the top d", Style: figure.Upright, Ink: 1, Points: []figure.Point{{X: *top}}})
	}
	if bulk != nil {
		f.Caption += bulkCaveat
		f.Add(figure.Series{
			Name: "predicted edges of the bulk", Style: figure.Upright, Ink: figure.Grey, Points: []figure.Point{{X: -*bulk}, {X: *bulk}},
		})
	}
	return nil
}

func (j Job) drawConvergence(_ context.Context, f *figure.Figure) error {
	solver, trace := j.Result.GetSpec().GetSolver(), j.Result.GetConvergence()
	measure, goal := "worst residual over the norm", solver.GetTol()
	if solver.GetGap() > 0 {
		measure, goal = "relative duality gap", solver.GetGap()
	}
	f.X, f.Y = figure.Axis{Label: "iteration", Whole: true, Zero: true}, figure.Axis{Label: measure, Log: true}
	f.Caption = "The solver's error as it ran. An error of exactly 0 is only in the CSV."
	if j.Result.GetCommunities().GetCertified() {
		f.Caption += " A certificate ends the solve, whatever the gap is then."
	}
	f.Add(figure.Series{Name: "the solver's estimate", Points: figure.Zip(trace.GetIterations(), trace.GetErrors())})
	if e := job.EvidenceOf(j.Result); e.Error != nil {
		f.Add(figure.Series{Name: "at the end", Style: figure.Dots, Ink: 1, Points: []figure.Point{{X: float64(e.Iterations), Y: *e.Error}}})
	}
	if len(f.Series) > 0 {
		f.Rule(fmt.Sprintf("the goal, %g", goal), figure.Grey, goal)
	}
	return nil
}

// addBar adds a category whose label carries its value.
func addBar(f *figure.Figure, name string, ink figure.Ink, value float64) {
	f.Add(figure.Series{
		Name: name, Style: figure.Bars, Ink: ink, Quiet: true,
		Points: []figure.Point{{X: float64(len(f.X.Names)), Y: value}},
	})
	f.X.Names = append(f.X.Names, fmt.Sprintf("%s: %.7g", name, value))
}

func (j Job) drawCommunities(_ context.Context, f *figure.Figure) error {
	c := j.Result.GetCommunities()
	f.X.Label, f.Y = "label", figure.Axis{Label: "vertices", Zero: true, Whole: true}
	for i, size := range c.GetSizes() {
		addBar(f, []string{"plus", "minus"}[i], figure.Ink(i), float64(size))
	}
	addBar(f, "none", figure.Grey, float64(c.GetUndetermined()))
	if c.Errors != nil {
		addBar(f, "wrong", figure.Alarm, float64(c.GetErrors()))
	}
	f.Caption = "The labels are not certified."
	if c.GetCertified() {
		f.Caption = "The labels are certified as the program's only optimum, which does not make them the true ones."
	}
	return nil
}

func (j Job) drawCut(_ context.Context, f *figure.Figure) error {
	m := j.Result.GetMaxcut()
	f.X.Label, f.Y = "quantity", figure.Axis{Label: "weight", Zero: true}
	addBar(f, "cut", 0, m.GetCut())
	addBar(f, "relaxation", 1, m.GetSdpValue())
	addBar(f, "bound", figure.Grey, m.GetUpperBound())
	f.Caption = "The heaviest cut lies between the cut found and the bound."
	if !m.GetBoundProven() {
		f.Caption = "The bound is not proven."
	}
	if m.GetUpperBound() > 0 {
		f.Caption += fmt.Sprintf(" The cut is %.2f%% of the bound.", 100*(m.GetCut()/m.GetUpperBound()))
	}
	return nil
}

func (j Job) drawOrder(_ context.Context, f *figure.Figure) error {
	f.Y = figure.Axis{Label: "order parameter", Zero: true}
	f.Caption = "It is 1 when all phases are equal. Trials that synchronize do not prove that every start does."
	j.addTrials(f, (*geospecv1.Trial).GetOrder)
	f.Rule("equal phases", figure.Grey, 1)
	return nil
}

func (j Job) drawEnergy(_ context.Context, f *figure.Figure) error {
	f.Y = figure.Axis{Label: "energy", Zero: true}
	f.Caption = "The sum over edges of 1 − cos(θᵢ − θⱼ). A trial that levels off above 0 has not synchronized."
	j.addTrials(f, (*geospecv1.Trial).GetEnergy)
	return nil
}

func (j Job) addTrials(f *figure.Figure, values func(*geospecv1.Trial) []float64) {
	const mostInLegend = 8
	trials := j.Result.GetSync().GetTrials()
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
