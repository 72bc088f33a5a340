package job

import (
	"iter"
	"math"
	"slices"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/models"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Theory returns what follows from a model's parameters alone. n stands in for the
// source's own, and may exceed what a job can have.
func Theory(source *geospecv1.ModelSource, n int) (*geospecv1.Theory, error) {
	if err := resolveDensity(source, n); err != nil {
		return nil, fault.Input(err)
	}
	model := modelOf(source)
	model.N = n
	t, err := model.Theory()
	if err != nil {
		return nil, fault.Input(err)
	}
	out := &geospecv1.Theory{
		Model: string(model.Kind), N: float64(n), D: source.GetD(), P: model.P, Degree: source.GetDegree(), Mu: model.Mu,
		ExpectedEdges: float64(n) * source.GetDegree() / 2, Memory: memoryNeeds(source, n),
		Signal: known(t.Signal), Second: known(t.Second), TopMean: known(t.TopMean), BulkEdge: t.BulkEdge,
		ConjecturedNorm: known(t.ConjecturedNorm), EmbeddingRate: known(t.Embedding), InformationLimit: known(t.InformationLimit),
	}
	if model.Kind != models.ErdosRenyi {
		out.Threshold, out.DotThreshold = &t.Threshold, &t.Dot
	}
	if model.Kind == models.Mixture {
		out.PSame, out.POther = &t.PSame, &t.POther
	}
	for _, k := range t.Kernel {
		out.Kernel = append(out.Kernel, &geospecv1.KernelEigenvalue{
			Order: uint32(k.Order), Value: k.Value, Multiplicity: k.Multiplicity, Scaled: float64(n) * k.Value,
		})
	}
	addRate := func(operator analysis.Operator, rate models.Rate) {
		if rate.Value > 0 {
			out.NormRates = append(out.NormRates, &geospecv1.NormRate{Operator: string(operator), Rate: rate.Value, Formula: rate.Formula})
		}
	}
	addRate(analysis.Centered, t.Centered)
	addRate(analysis.DoubleCentered, t.DoubleCentered)
	addRate(analysis.Residual, t.Residual)
	out.NormRate = normRate(out, analysis.PaperOperator(&model))
	for _, c := range t.Conditions {
		out.Conditions = append(out.Conditions, &geospecv1.Condition{
			Theorems: c.Theorems, Statement: c.Statement, Large: c.Large, Small: c.Small, Ratio: ratio(c.Large, known(c.Small)),
		})
	}
	return out, nil
}

// addTheory puts a model's theory in the result.
func (r *runner) addTheory() (err error) {
	if r.Model != nil {
		r.result.Theory, err = Theory(r.Spec.GetModel(), r.Rows)
	}
	return err
}

// known returns nil for the 0 by which package models marks what does not apply.
func known(value float64) *float64 {
	if value == 0 {
		return nil
	}
	return &value
}

func ratio(value float64, to *float64) *float64 {
	if to == nil {
		return nil
	}
	return new(value / *to)
}

func normRate(t *geospecv1.Theory, operator analysis.Operator) *float64 {
	for _, rate := range t.GetNormRates() {
		if rate.GetOperator() == string(operator) {
			return new(rate.GetRate())
		}
	}
	return nil
}

// defaultPlans yields each job that the model allows, with its defaults.
func defaultPlans(source *geospecv1.ModelSource, n int) iter.Seq[*Plan] {
	model := modelOf(source)
	model.N = n
	return func(yield func(*Plan) bool) {
		for _, spec := range []*geospecv1.JobSpec{
			{Task: &geospecv1.JobSpec_Generate{Generate: &geospecv1.GenerateTask{}}},
			{Task: &geospecv1.JobSpec_Spectrum{Spectrum: &geospecv1.SpectrumTask{}}},
			{Task: &geospecv1.JobSpec_Embed{Embed: &geospecv1.EmbedTask{}}},
			{Task: &geospecv1.JobSpec_Communities{Communities: &geospecv1.CommunitiesTask{}}},
		} {
			spec.Source = &geospecv1.JobSpec_Model{Model: source}
			if p := (&Plan{Spec: spec, Rows: n, Model: &model}); p.resolveTask() == nil && !yield(p) {
				return
			}
		}
	}
}

// memoryNeeds is for one process on one thread, which keeps the figures free of where
// the theory was asked for.
func memoryNeeds(source *geospecv1.ModelSource, n int) (needs []*geospecv1.JobMemory) {
	for p := range defaultPlans(source, n) {
		needs = append(needs, &geospecv1.JobMemory{Job: TaskName(p.Spec), Bytes: p.Memory(0, 1)})
	}
	return needs
}

// Times estimates how long the jobs take on a source that [Theory] has accepted.
func Times(source *geospecv1.ModelSource, n int, h Hardware) *geospecv1.Forecast {
	out := &geospecv1.Forecast{Workers: uint32(h.Workers), Threads: uint32(h.Threads), Kernel: string(h.Kernel)}
	for p := range defaultPlans(source, n) {
		phases := p.Forecast(h, false)
		out.Jobs = append(out.Jobs, &geospecv1.JobTime{
			Job: TaskName(p.Spec), Seconds: phases.Seconds(), GraphSeconds: phases[0].Seconds, Products: math.Round(p.task().effort().products),
		})
	}
	return out
}

// concentration compares the norm of an operator, whose eigenvalues at both ends
// are given, with a theory that may be nil.
func concentration(values []float64, operator analysis.Operator, t *geospecv1.Theory) *geospecv1.Concentration {
	c := &geospecv1.Concentration{Norm: max(slices.Max(values), -slices.Min(values)), Rate: normRate(t, operator)}
	if c.Rate != nil && operator != analysis.Residual {
		c.ConjecturedRate = known(t.GetConjecturedNorm())
	}
	c.Ratio, c.ConjecturedRatio = ratio(c.GetNorm(), c.Rate), ratio(c.GetNorm(), c.ConjecturedRate)
	return c
}
