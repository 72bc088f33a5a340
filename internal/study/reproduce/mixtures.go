package reproduce

import (
	"fmt"
	"math"
	"slices"

	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/study/sweep"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A program whose optimum is the labels ends with a certificate. This gap is for the
// others, whose last digits are dear.
const mixtureGap = 1e-4

var separation = figure.Axis{Label: "separation μ"}

func (s *Study) alongMu(family Family, estimator string) []*sweep.Point {
	return s.runs("communities", family, func(mu float64) flags {
		set := flags{"model", "mixture", "n", family.N, "d", s.scale.MixtureD, "degree", family.Degree, "mu", mu, "estimator", estimator}
		if estimator != "spectral" {
			set = append(set, "gap", mixtureGap)
		}
		return set
	})
}

func (s *Study) describeMixture() string {
	return fmt.Sprintf("%s, d = %g", s.scale.Mixture.describe(), s.scale.MixtureD)
}

func noneWrong(r *geospecv1.Result) bool { return r.GetCommunities().GetErrors() == 0 }

func exact(r *geospecv1.Result) bool {
	return noneWrong(r) && r.GetCommunities().GetUndetermined() == 0
}

// provenExact is the conclusion of Theorem 2.6: the truth is the only optimum.
func provenExact(r *geospecv1.Result) bool { return exact(r) && r.GetCommunities().GetCertified() }

// fewerIsolated counts the isolated vertices of the class that has fewer.
func fewerIsolated(r *geospecv1.Result) (float64, bool) {
	counts := r.GetCommunities().GetIsolatedByClass()
	if len(counts) == 0 {
		return 0, false
	}
	return float64(slices.Min(counts)), true
}

// sayShape says whether a share of successes rises and then falls.
func (d *draft) sayShape(subject string, shares means) {
	some := shares.where(sometimes)
	if len(some) == 0 {
		d.say("%s in no run, from μ = %g to %g.", subject, shares.first().X, shares.last().X)
		return
	}
	d.say("%s in every run %s. %s, and %s.", subject, shares.where(always).places("μ"),
		either(never(shares.first()), fmt.Sprintf("Success first appears at μ = %g", some.first().X), "Some run succeeds at the least μ tried"),
		either(never(shares.last()), fmt.Sprintf("vanishes after μ = %g", some.last().X), "has not vanished by the largest"))
}

func (s *Study) exactRecovery() func() report.Section {
	family := s.scale.Mixture
	paperRuns, refinedRuns := s.alongMu(family, "paper"), s.alongMu(family, "refined")
	return func() report.Section {
		d := newDraft("Theorem 2.6: exact recovery of two communities",
			"The theorem says that the true labels are the only optimum of a semidefinite program when μ is moderate: μ²d above "+
				"log n, and μ²√(d log(1/p)) between √(log n/np) and 1, all up to constants. A run counts here only if it labels every "+
				"vertex rightly and certifies that optimum. The refined program is geospec's own, and corrects for unequal degrees.",
			"mu", figure.Figure{
				Name: "theorem-2.6", Title: "Certified exact recovery against the separation",
				X: separation, Y: figure.Axis{Label: "share of runs", Zero: true},
			})
		refined, paper := d.plotShare("refined", 1, refinedRuns, provenExact), d.plotShare("paper", 0, paperRuns, provenExact)
		logN, logP := family.logs()
		strength := math.Sqrt(s.scale.MixtureD * logP)
		low, high := math.Sqrt(max(logN/s.scale.MixtureD, math.Sqrt(logN/family.Degree)/strength)), math.Sqrt(1/strength)
		d.window(low, high)
		if !d.lacks(paper, refined) {
			d.sayShape("The paper's program recovers exactly", paper)
			d.sayShape("The refined program recovers exactly", refined)
			d.say("With constants of 1 the window runs from μ = %s to %s%s. Setting isolated vertices aside, the refined program has no wrong "+
				"label in any run %s, and the paper's %s.", digits(low), digits(high), either(low < high, "", ", so at this size it is empty"),
				d.measure(refinedRuns, share(noneWrong)).where(always).places("μ"), d.measure(paperRuns, share(noneWrong)).where(always).places("μ"))
		}
		return d.done(s.describeMixture(), family.Seeds, paperRuns, refinedRuns)
	}
}

func (s *Study) isolation() func() report.Section {
	family := s.scale.Mixture
	family.Along = s.scale.Isolation
	// Isolation is a fact about the graph, so the cheapest estimator serves.
	runs := s.alongMu(family, "spectral")
	return func() report.Section {
		d := newDraft("Theorem 2.7: too much separation",
			"At a fixed density, a larger μ raises the threshold, until vertices near the origin lose every edge. The theorem says that "+
				"both classes then have isolated vertices, and so no method finds all the labels with probability much above ½.",
			"mu", figure.Figure{
				Name: "theorem-2.7", Title: "Isolated vertices against the separation",
				X: separation, Y: figure.Axis{Label: "1 + isolated vertices", Log: true},
			})
		d.plot("in the class that has fewer", 0, runs, func(r *geospecv1.Result) (float64, bool) {
			count, known := fewerIsolated(r)
			return 1 + count, known
		})
		logN, logP := family.logs()
		start := (math.Sqrt(logN) + logN/math.Sqrt(s.scale.MixtureD)) / math.Sqrt(logP)
		d.upright("the theorem's start, with a constant of 1", start)
		both := d.measure(runs, share(func(r *geospecv1.Result) bool {
			count, _ := fewerIsolated(r)
			return count > 0
		}))
		if counts := d.measure(runs, fewerIsolated); !d.lacks(both, counts) {
			d.say("Both classes have an isolated vertex in every run %s, and in no run %s. At μ = %g the class with fewer has %s on average.",
				both.where(always).places("μ"), both.where(never).places("μ"), counts.last().X, digits(counts.last().Y))
			onset := "No μ tried isolates both classes in every run."
			if sure := both.where(always); len(sure) > 0 {
				onset = fmt.Sprintf("Here the obstruction is in every run at %s times that.", digits(sure.first().X/start))
			}
			d.say("With a constant of 1 the theorem starts at μ = %s. %s", digits(start), onset)
		}
		return d.done(s.describeMixture(), family.Seeds, runs)
	}
}

func (s *Study) spectralRecovery() func() report.Section {
	family := s.scale.Mixture
	spectral, paper, refined := s.alongMu(family, "spectral"), s.alongMu(family, "paper"), s.alongMu(family, "refined")
	wrong := func(r *geospecv1.Result) (float64, bool) { return 1 + float64(r.GetCommunities().GetErrors()), true }
	return func() report.Section {
		d := newDraft("Open question: does a spectral method recover exactly?",
			"Theorem 2.6 needs a semidefinite program. The spectral estimator takes the signs of one eigenvector of the "+
				"degree-corrected matrix, on the very same graphs. Isolated vertices get no label, and do not count as wrong in the figure.",
			"mu", figure.Figure{
				Name: "open-spectral-recovery", Title: "Wrong labels: one eigenvector against the programs",
				X: separation, Y: figure.Axis{Label: "1 + wrong labels", Log: true},
			})
		d.plot("paper's program", 0, paper, wrong)
		d.plot("refined program", 1, refined, wrong)
		if !d.lacks(d.plot("spectral", 2, spectral, wrong)) {
			d.sayShape("The spectral estimator labels every vertex rightly", d.measure(spectral, share(exact)))
			d.sayPairs(spectral, paper)
		}
		return d.done(s.describeMixture(), family.Seeds, spectral, paper, refined)
	}
}

// sayPairs compares two estimators graph by graph.
func (d *draft) sayPairs(spectral, program []*sweep.Point) {
	var proven, matched, beyond int
	for i, p := range spectral {
		if !p.Is(sweep.OK) || !program[i].Is(sweep.OK) {
			continue
		}
		if provenExact(program[i].Result) {
			proven++
		}
		if exact(p.Result) && provenExact(program[i].Result) {
			matched++
		} else if exact(p.Result) {
			beyond++
		}
	}
	verdict := "That is evidence that one eigenvector does as well as the program at this size."
	if proven == 0 {
		verdict = "These runs give no comparison where the program succeeds."
	} else if matched < proven {
		verdict = "That is evidence that at this size one eigenvector misses some graphs that the program solves."
	}
	d.say("The paper's program is certified and exact on %d graphs. The spectral estimator is exact on %d of those, and on %d others. %s",
		proven, matched, beyond, verdict)
}
