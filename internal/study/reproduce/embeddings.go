package reproduce

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/study/sweep"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// The errors being measured are far above what this leaves in the eigenvectors.
const embeddingTolerance = 1e-3

var (
	vectorError      = positive(func(r *geospecv1.Result) float64 { return r.GetEmbedding().GetVectorError() })
	rowError         = positive(func(r *geospecv1.Result) float64 { return r.GetEmbedding().GetRowError() })
	embeddingRate    = positive(func(r *geospecv1.Result) float64 { return r.GetTheory().GetEmbeddingRate() })
	informationLimit = positive(func(r *geospecv1.Result) float64 { return r.GetTheory().GetInformationLimit() })
)

// embeddingTheorem is what differs between Theorems 2.2 and 2.4.
type embeddingTheorem struct {
	number, model, title string
	lowEnd               string
	low                  func(logN, logInverseP float64) float64
}

var (
	sphereEmbedding = embeddingTheorem{
		"2.2", "sphere", "Sphere", "log(1/p)", func(_, logP float64) float64 { return logP },
	}
	gaussianEmbedding = embeddingTheorem{
		"2.4", "gaussian", "Gaussian vectors", "log²(1/p) log n", func(logN, logP float64) float64 { return logP * logP * logN },
	}
)

func (s *Study) embedding(t embeddingTheorem) func() report.Section {
	family := s.scale.Embeddings
	paperRuns := s.alongD("embed", t.model, family, "estimator", "paper", "tol", embeddingTolerance)
	refinedRuns := s.alongD("embed", t.model, family, "estimator", "refined", "tol", embeddingTolerance)
	return func() report.Section {
		d := newDraft(fmt.Sprintf("Theorem %s: recovering the latent rows of the %s model", t.number, t.model),
			"The theorem says that the top d eigenvectors approach the latent rows when d is far inside the window from "+t.lowEnd+
				" to np log(1/p)/log n. The refined estimator is geospec's own, and the theorem says nothing of it. "+
				"Rows guessed at random have an error near 1.4.",
			"d", figure.Figure{
				Name: "theorem-" + t.number, Title: t.title + ": the error across the dimension window",
				X: dimension, Y: figure.Axis{Label: "vector error", Log: true},
			})
		paper, refined := d.plot("paper", 0, paperRuns, vectorError), d.plot("refined", 1, refinedRuns, vectorError)
		rate := d.predict("the paper's rate", 0, d.measure(paperRuns, embeddingRate))
		logN, logP := family.logs()
		low, high := t.low(logN, logP), family.Degree*logP/logN
		d.window(low, high)
		if gain := refined.over(paper); !d.lacks(gain, paper.over(rate)) {
			best := paper.least()
			d.say("The paper's estimator does best at d = %g, with an error of %s, against %s at d = %g and %s at d = %g. It lies %s times its rate.",
				best.X, digits(best.Y), digits(paper.first().Y), paper.first().X, digits(paper.last().Y), paper.last().X, paper.over(rate).span())
			d.say("With constants of 1 the window runs from %s to %s, %s. No method works past d of about %s.", digits(low), digits(high),
				either(low < high, "and that best dimension lies "+either(low <= best.X && best.X <= high, "inside it", "outside it"),
					"so at this size it is empty"), digits(d.measure(paperRuns, informationLimit).first().Y))
			d.say("The refined estimator's error is %s times the paper's. It is at least 5%% lower %s, and at least 5%% higher %s.", gain.span(),
				gain.where(func(p figure.Point) bool { return p.Y <= 0.95 }).places("d"),
				gain.where(func(p figure.Point) bool { return p.Y >= 1.05 }).places("d"))
		}
		return d.done(family.describe(), family.Seeds, paperRuns, refinedRuns)
	}
}

func (s *Study) rowError() func() report.Section {
	family := s.scale.Growing
	type variant struct {
		name    string
		theorem embeddingTheorem
		points  []*sweep.Point
	}
	var variants []variant
	var all []*sweep.Point
	for _, t := range []embeddingTheorem{sphereEmbedding, gaussianEmbedding} {
		for _, estimator := range []string{"paper", "refined"} {
			points := s.runs("embed", family, func(n float64) flags {
				// This d is the geometric middle of the sphere's window, which widens with n.
				degree := math.Round(family.Degree * math.Sqrt(n))
				d := math.Round(math.Log(n/degree) * math.Sqrt(degree/math.Log(n)))
				return flags{"model", t.model, "n", n, "d", d, "degree", degree, "estimator", estimator, "tol", embeddingTolerance}
			})
			variants, all = append(variants, variant{t.model + ", " + estimator, t, points}), append(all, points...)
		}
	}
	return func() report.Section {
		d := newDraft("Open question: does the row error fall with n?",
			"Theorems 2.2 and 2.4 bound the mean error over the rows, and the paper asks whether the worst row's error vanishes too. "+
				"Here the degree grows with n, and d stays in the geometric middle of the sphere's window.",
			"n", figure.Figure{
				Name: "open-row-error", Title: "The worst row's error as the graph grows",
				X: figure.Axis{Label: "vertices n", Log: true, Whole: true}, Y: figure.Axis{Label: "row error", Log: true},
			})
		for i, v := range variants {
			worst, mean := d.plot(v.name, figure.Ink(i), v.points, rowError), d.measure(v.points, vectorError)
			if d.lacks(worst, mean) {
				continue
			}
			power := worst.exponent(func(n float64) float64 { return n })
			d.say("For %s: up to n = %s the row error %s, like the power %.2f of n, while the vector error %s. %s%s",
				v.name, humanize.Commaf(worst.last().X), worst.trend(), power, mean.trend(),
				either(power < 0 && worst.last().Y < 0.9*worst.first().Y,
					"That is evidence that it falls with n, though not that it reaches 0.", "These runs give no evidence that it falls with n."),
				v.theorem.caveat(d.measure(v.points, v.theorem.depth)))
		}
		return d.done(fmt.Sprintf("Mean degree %g√n, d from %s to %s", family.Degree, all[0].Value("d"), all[len(all)-1].Value("d")), family.Seeds, all)
	}
}

// depth is d over the lower end of the theorem's window.
func (t embeddingTheorem) depth(r *geospecv1.Result) (float64, bool) {
	theory := r.GetTheory()
	return float64(theory.GetD()) / t.low(math.Log(theory.GetN()), -math.Log(theory.GetP())), theory.GetP() > 0
}

// caveat is empty unless some runs lie below the theorem's window.
func (t embeddingTheorem) caveat(depths means) string {
	if len(depths) == 0 || depths.least().Y >= 1 {
		return ""
	}
	return fmt.Sprintf(" But d is only %s times %s, and the paper asks about d well above that.", depths.span(), t.lowEnd)
}
