// Package reproduce runs the paper's theorems and its open questions as experiments.
//
// An experiment asks for points when a [Study] is made, and later turns their results
// into a figure and a reading. A reading is put together from the measured numbers:
// any sentence that states a finding has a counterpart for the opposite finding.
package reproduce

import (
	"fmt"
	"slices"

	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/study/sweep"
)

// Scale is the size of every experiment.
type Scale struct {
	Norms, Embeddings, Sync Family // along d
	Mixture                 Family // along μ
	MixtureD                float64
	Isolation               []float64 // the μ of Theorem 2.7

	Sparse  Family // along n, at a degree of Degree times log n
	SparseD float64
	Growing Family // along n, at a degree of Degree times √n
}

// Family is a row of graphs that differ in one parameter.
type Family struct {
	N, Degree float64
	Along     []float64
	Seeds     int
}

// Scales are the sizes on offer, by name.
var Scales = map[string]Scale{
	"quick": {
		Norms:      Family{N: 8000, Degree: 100, Along: doubling(4, 1024), Seeds: 2},
		Embeddings: Family{N: 4000, Degree: 100, Along: doubling(4, 128), Seeds: 2},
		Sync:       Family{N: 4000, Degree: 200, Along: doubling(8, 512), Seeds: 1},
		Mixture:    Family{N: 4000, Degree: 200, Along: []float64{0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8}, Seeds: 3},
		MixtureD:   256,
		Isolation:  []float64{0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.4, 2},
		Sparse:     Family{Degree: 2, Along: doubling(1000, 32_000), Seeds: 2},
		SparseD:    512,
		Growing:    Family{Degree: 2, Along: doubling(1000, 16_000), Seeds: 2},
	},
	"full": {
		Norms:      Family{N: 500_000, Degree: 200, Along: doubling(4, 4096), Seeds: 3},
		Embeddings: Family{N: 200_000, Degree: 400, Along: doubling(4, 1024), Seeds: 3},
		Sync:       Family{N: 500_000, Degree: 200, Along: doubling(8, 1024), Seeds: 3},
		Mixture:    Family{N: 100_000, Degree: 200, Along: []float64{0.08, 0.1, 0.12, 0.14, 0.17, 0.2, 0.25, 0.3, 0.4, 0.5}, Seeds: 10},
		MixtureD:   1024,
		Isolation:  []float64{0.1, 0.17, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1, 1.5},
		Sparse:     Family{Degree: 2, Along: doubling(4000, 2_048_000), Seeds: 3},
		SparseD:    1024,
		Growing:    Family{Degree: 2, Along: doubling(4000, 1_024_000), Seeds: 3},
	},
}

func doubling(from, to float64) (values []float64) {
	for v := from; v <= to; v *= 2 {
		values = append(values, v)
	}
	return values
}

// Study is every experiment at one scale.
type Study struct {
	Points []*sweep.Point // experiments share those that they have in common

	scale    Scale
	sections []func() report.Section
}

// New lists the points of a study, none of them bound or run.
func New(scale Scale) *Study {
	s := &Study{scale: scale}
	s.sections = []func() report.Section{
		s.sphereNorm(), s.embedding(sphereEmbedding), s.gaussianNorm(), s.embedding(gaussianEmbedding),
		s.synchronization(), s.exactRecovery(), s.isolation(),
		s.logFactor(), s.rowError(), s.spectralRecovery(),
	}
	return s
}

// Page returns the report on the results that the points have so far.
func (s *Study) Page() report.Page {
	page := report.Page{
		Title: "The paper as experiments",
		Lead: "Theorems 2.1 to 2.7 of “Spectral Concentration and Recovery in Sparse High-Dimensional Random Geometric Graphs”, " +
			"and three questions that it leaves open. All of this is evidence, not proof. The theorems are about large n and hide " +
			"their constants, so no run can confirm or refute one. A rate is a theorem's bound with its constant set to 1. " +
			"Each reading is computed from the numbers in its figure's runs.",
	}
	for _, section := range s.sections {
		page.Sections = append(page.Sections, section())
	}
	return page
}

// flags alternate between a name and its value, a string or a float64.
type flags []any

// runs returns a point for each value along a family and each seed.
func (s *Study) runs(job string, family Family, at func(float64) flags) (points []*sweep.Point) {
	for _, v := range family.Along {
		for seed := range family.Seeds {
			p := &sweep.Point{Job: job}
			for pair := range slices.Chunk(append(at(v), sweep.SeedFlag, float64(seed+1)), 2) {
				value := fmt.Sprint(pair[1])
				if number, ok := pair[1].(float64); ok {
					value = figure.Number(number)
				}
				p.Settings = append(p.Settings, sweep.Setting{Flag: fmt.Sprint(pair[0]), Value: value})
			}
			same := func(other *sweep.Point) bool { return other.Job == job && slices.Equal(other.Settings, p.Settings) }
			if !slices.ContainsFunc(s.Points, same) {
				s.Points = append(s.Points, p)
			}
			points = append(points, s.Points[slices.IndexFunc(s.Points, same)])
		}
	}
	return points
}

// alongD is [Study.runs] for one model at each dimension of a family.
func (s *Study) alongD(job, model string, family Family, more ...any) []*sweep.Point {
	return s.runs(job, family, func(d float64) flags {
		return append(flags{"model", model, "n", family.N, "d", d, "degree", family.Degree}, more...)
	})
}
