package scaling

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/geospec/geospec/internal/cost"
	"github.com/geospec/geospec/internal/fault"
)

// format is the version of a [Report] as JSON. Version 2 added measurements on a GPU, and
// version 3 the bytes of products.
const format = 3

// Record is what was measured. All else in a report follows from it and a target.
type Record struct {
	Format       int           `json:"format_version"`
	Setup        Setup         `json:"setup"`
	Measurements []Measurement `json:"measurements"`
}

// Report is measurements, and the predictions made from them.
type Report struct {
	Record
	Strong      []Point      `json:"strong"`
	Weak        []Point      `json:"weak"`
	Costs       cost.Costs   `json:"cost_seconds"`
	Target      Target       `json:"prediction_target"`
	Card        *Card        `json:"prediction_card,omitempty"`
	Predictions []Prediction `json:"predictions"`
	Warnings    []string     `json:"warnings"`

	power     float64
	onlyCards bool // tested the measured pairs
}

// Point is a job's median times, against those of the first in its series. A speed-up
// compares work done in a second: pairs for the graph, and rows times columns for solving.
type Point struct {
	Measurement
	GraphSpeedup    float64 `json:"graph_speedup"`
	SolveSpeedup    float64 `json:"solve_speedup"`
	GraphEfficiency float64 `json:"graph_efficiency"`
	SolveEfficiency float64 `json:"solve_efficiency"`
}

// NewReport fits the costs and predicts from them. If only cards tested the measured
// pairs, it predicts for workers with cards, whatever the target.
func NewReport(ctx context.Context, s Setup, all []Measurement, t Target) (*Report, error) {
	if err := t.Check(ctx, s); err != nil {
		return nil, err
	}
	m, typical := newModel(s, all), medians(all)
	onlyCards := s.onlyCardsTested(typical)
	t.GPU = t.GPU || onlyCards
	r := &Report{
		Record: Record{format, s, all}, Costs: m.costs, Target: t, Card: m.card(t), power: m.power, onlyCards: onlyCards,
		Strong: points(s.series(typical, Strong)), Weak: points(s.series(typical, Weak)),
	}
	for _, n := range t.Sizes {
		for _, workers := range t.Workers {
			p, err := m.predict(ctx, t, n, workers)
			if err != nil {
				return nil, err
			}
			r.Predictions = append(r.Predictions, p)
		}
	}
	r.warn()
	return r, nil
}

// series picks the strong or the weak series from the medians, by rising workers.
func (s Setup) series(typical []Measurement, series Series) []Measurement {
	picked := slices.DeleteFunc(slices.Clone(typical), func(m Measurement) bool {
		return m.Series != series && m.Job != Job{Strong, s.N, s.MostWorkers()}
	})
	slices.SortFunc(picked, func(a, b Measurement) int { return a.Workers - b.Workers })
	return picked
}

func points(series []Measurement) (points []Point) {
	first, quadratic := series[0], series[len(series)-1].allPairs()
	for _, m := range series {
		growth := float64(m.N) / float64(first.N)
		p := Point{
			Measurement:  m,
			GraphSpeedup: growth * first.GraphSeconds / m.GraphSeconds,
			SolveSpeedup: growth * m.Columns / first.Columns * first.SolveSeconds / m.SolveSeconds,
		}
		if quadratic {
			p.GraphSpeedup *= growth
		}
		ideal := float64(m.Workers) / float64(first.Workers)
		p.GraphEfficiency, p.SolveEfficiency = p.GraphSpeedup/ideal, p.SolveSpeedup/ideal
		points = append(points, p)
	}
	return points
}

func (r *Report) warn() {
	r.Warnings = append([]string{}, r.cardWarnings()...)
	if i := slices.IndexFunc(r.Strong, func(p Point) bool { return r.Setup.crowded(p.Measurement) }); i >= 0 {
		r.Warnings = append(r.Warnings, Crowding(r.Strong[i].Workers, r.Setup.Cores))
	}
	if bare := slices.IndexFunc(r.Measurements, func(m Measurement) bool { return m.Series == Bare }); r.Strong[0].allPairs() && !r.Measurements[bare].allPairs() {
		r.Warnings = append(r.Warnings, "The measured join tested all pairs, but a sparser one searched an index. So will larger graphs, in less time than predicted.")
	}
	var unseen []string
	for _, c := range listed(r.Costs) {
		if c.seconds == 0 && (c.name != pairCost || r.Card == nil) {
			unseen = append(unseen, c.name)
		}
	}
	if len(unseen) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("These costs did not show above the noise, so the predictions take them as 0 and may be too low: %s. "+
			"Measure with a larger --n, more --repeats or more cores.", strings.Join(unseen, ", ")))
	}
}

// Crowding warns that local workers have too few cores.
func Crowding(workers, cores int) string {
	return fmt.Sprintf("From %d local workers on, their threads outnumber the cores (%d). Those times show no scaling, and the costs leave them out.",
		workers, cores)
}

// WriteJSON writes what [Read] reads.
func (r *Report) WriteJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(r)
}

// Read returns the measurements in a saved report.
func Read(in io.Reader) (r Record, err error) {
	err = json.NewDecoder(in).Decode(&r)
	switch {
	case r.Format < 0 || r.Format > format:
		return r, fault.Inputf("its format has version %d, and this geospec reads up to version %d", r.Format, format)
	case err != nil:
		return r, fault.Inputf("it is not the JSON of geospec bench scaling: %w", err)
	case r.Format == 0:
		return r, fault.Inputf("it is not the JSON of geospec bench scaling: it has no format_version")
	}
	for i, m := range r.Measurements {
		if r.Format < 3 && m.Workers > 0 { // every worker received the whole of each operand
			r.Measurements[i].SolveBytes = 8 * float64(m.N) * m.Columns * float64(m.Workers-1) / float64(m.Workers)
		}
	}
	return r, fault.Input(r.validate())
}

func (r Record) validate() error {
	if err := r.Setup.validate(); err != nil {
		return err
	}
	jobs := r.Setup.jobs()
	for i, m := range r.Measurements {
		if !slices.Contains(jobs, m.Job) {
			return fmt.Errorf("measurement %d is not of a job in the setup", i+1)
		}
		if m.GraphSeconds <= 0 || min(m.N, m.Threads) <= 0 || m.Series != Bare && min(m.SolveSeconds, m.Columns) <= 0 ||
			min(m.ProductSeconds, m.CheckpointSeconds, m.Pairs, m.Entries, m.Products, m.RoundTrips, m.BytesSent, m.SolveBytes) < 0 {
			return fmt.Errorf("measurement %d has a time or a count that is missing or negative", i+1)
		}
	}
	for _, j := range jobs {
		if len(Repeats(r.Measurements, j)) == 0 {
			return fmt.Errorf("it has no measurement of %s", j)
		}
	}
	return sameBits(r.Measurements)
}
