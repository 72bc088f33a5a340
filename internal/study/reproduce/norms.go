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

// normFlags ask for an operator's norm. The edge of the bulk is crowded, so each
// further digit of it is dear, and a figure shows three.
func normFlags(operator string) flags {
	return flags{"operator", operator, "which", "both", "k", 1.0, "tol", 1e-3}
}

var (
	norm       = positive(func(r *geospecv1.Result) float64 { return r.GetConcentration().GetNorm() })
	normRate   = positive(func(r *geospecv1.Result) float64 { return r.GetConcentration().GetRate() })
	conjecture = positive(func(r *geospecv1.Result) float64 { return r.GetConcentration().GetConjecturedRate() })
	rootDegree = positive(func(r *geospecv1.Result) float64 { return math.Sqrt(r.GetSpec().GetModel().GetDegree()) })

	// signal is nλ₁.
	signal = positive(func(r *geospecv1.Result) float64 { return r.GetTheory().GetN() * r.GetTheory().GetSignal() })
)

var dimension = figure.Axis{Label: "dimension d", Log: true, Whole: true}

func normFigure(name, title string) figure.Figure {
	return figure.Figure{Name: name, Title: title, X: dimension, Y: figure.Axis{Label: "operator norm", Log: true}}
}

// sayRatio reads a measure against its rate.
func (d *draft) sayRatio(subject string, measured, rate means) {
	ratios := measured.over(rate)
	if d.lacks(ratios) {
		return
	}
	above := ratios.where(func(p figure.Point) bool { return p.Y > 1 })
	d.say("From d = %g to %g, %s %s, and lies %s times its rate. %s",
		measured.first().X, measured.last().X, subject, measured.trend(), ratios.span(),
		either(len(above) == 0, "A constant of 1 covers every dimension tried.",
			fmt.Sprintf("It exceeds the rate %s, so these runs need a constant of %s.", above.places("d"), digits(ratios.most().Y))))
}

func (s *Study) sphereNorm() func() report.Section {
	family := s.scale.Norms
	centered := s.alongD("spectrum", "sphere", family, normFlags("centered")...)
	residual := s.alongD("spectrum", "sphere", family, normFlags("residual")...)
	return func() report.Section {
		d := newDraft("Theorem 2.1: concentration on the sphere",
			"The theorem bounds ‖A − EA‖ by a constant times √(np log n) + npτ. The paper conjectures that max(√(np), nλ₁) "+
				"is enough. The residual is what remains of A − EA without its part that is linear in the latent rows.",
			"d", normFigure("theorem-2.1", "Sphere: the norm against its rate"))
		measured := d.plot("centered", 0, centered, norm)
		rate := d.predict("its rate", 0, d.measure(centered, normRate))
		rest := d.plot("residual", 1, residual, norm)
		restRate := d.predict("the residual's rate", 1, d.measure(residual, normRate))
		conjectured := d.predict("conjecture", figure.Grey, d.measure(centered, conjecture))
		if ratios := measured.over(conjectured); !d.lacks(ratios) {
			d.sayRatio("the centered norm", measured, rate)
			d.sayRatio("the residual's norm", rest, restRate)
			d.say("The centered norm lies %s times the conjectured rate, with the largest ratio at d = %g.", ratios.span(), ratios.most().X)
		}
		return d.done(family.describe(), family.Seeds, centered, residual)
	}
}

func (s *Study) gaussianNorm() func() report.Section {
	family := s.scale.Norms
	double := s.alongD("spectrum", "gaussian", family, normFlags("double-centered")...)
	single := s.alongD("spectrum", "gaussian", family, normFlags("centered")...)
	return func() report.Section {
		d := newDraft("Theorem 2.3: concentration for Gaussian vectors",
			"Long vectors have more neighbours. The theorem bounds ‖A − EA‖ by a constant times √(np log n) + np log(1/p)/√d, and "+
				"after double-centering, which removes that effect, by √(np log n) + np √(log(1/p)/d).",
			"d", normFigure("theorem-2.3", "Gaussian vectors: the norms against their rates"))
		twice := d.plot("double-centered", 0, double, norm)
		twiceRate := d.predict("the double-centered rate", 0, d.measure(double, normRate))
		once := d.plot("centered", 1, single, norm)
		onceRate := d.predict("the centered rate", 1, d.measure(single, normRate))
		logN, logP := family.logs()
		start := logP * logP * logN
		d.upright("d = log²(1/p) log n", start)
		if gain := twice.over(once); !d.lacks(gain) {
			d.sayRatio("the double-centered norm", twice, twiceRate)
			d.sayRatio("the centered norm", once, onceRate)
			d.say("Double-centering leaves %s of the norm, and the least at d = %g. The theorem speaks only of d above a constant times %s.",
				gain.span(), gain.least().X, digits(start))
		}
		return d.done(family.describe(), family.Seeds, double, single)
	}
}

func (s *Study) logFactor() func() report.Section {
	family := s.scale.Sparse
	runs := func(model ...any) []*sweep.Point {
		return s.runs("spectrum", family, func(n float64) flags {
			degree := math.Round(100*family.Degree*math.Log(n)) / 100
			return append(append(flags{"n", n, "degree", degree}, model...), normFlags("centered")...)
		})
	}
	sphere, control := runs("model", "sphere", "d", s.scale.SparseD), runs("model", "erdos-renyi")
	scaled := func(r *geospecv1.Result) (float64, bool) {
		return r.GetConcentration().GetNorm() / math.Sqrt(r.GetSpec().GetModel().GetDegree()), r.GetConcentration() != nil
	}
	return func() report.Section {
		d := newDraft("Open question: is the √log n needed?",
			"Theorem 2.1 has √(np log n) where the conjecture has √(np). The difference can show only where the degree is a multiple "+
				"of log n and the geometry is weak, with nλ₁ < √(np). An Erdős–Rényi graph, which needs no such factor, is the control.",
			"n", figure.Figure{
				Name: "open-log-factor", Title: "The norm over √(np), at the connectivity scale",
				X: figure.Axis{Label: "vertices n", Log: true, Whole: true}, Y: figure.Axis{Label: "centered norm / √(np)"},
			})
		measured, plain := d.plot("sphere", 0, sphere, scaled), d.plot("Erdős–Rényi", 1, control, scaled)
		strength := d.measure(sphere, signal).over(d.measure(sphere, rootDegree))
		if excess := measured.over(plain); !d.lacks(excess, strength) {
			var growing means
			for _, p := range measured {
				growing = append(growing, figure.Point{X: p.X, Y: measured.first().Y * math.Sqrt(math.Log(p.X)/math.Log(measured.first().X))})
			}
			d.predict("if it grew as √log n", figure.Grey, growing)
			d.say("From n = %s to %s, the sphere's norm over √(np) %s, where a factor √log n would take it to %s. "+
				"It lies %s times the control's.", humanize.Commaf(measured.first().X), humanize.Commaf(measured.last().X),
				measured.trend(), digits(growing.last().Y), excess.span())
			power := measured.exponent(math.Log)
			d.say("The best fit is the power %.2f of log n, and for the control %.2f. %s", power, plain.exponent(math.Log), judgePower(power, strength))
		}
		return d.done(fmt.Sprintf("Mean degree %g log n, d = %g", family.Degree, s.scale.SparseD), family.Seeds, sphere, control)
	}
}

func judgePower(power float64, strength means) string {
	text := fmt.Sprintf("nλ₁/√(np) lies %s, ", strength.span())
	if strength.most().Y >= 1 {
		return text + "so the geometry is too strong for these runs to bear on the question."
	}
	return text + "so the geometry is weak enough. " + either(power < 0.25,
		"The power is nearer 0 than ½: evidence that the factor is not needed,",
		"The power is nearer ½ than 0: evidence that the factor is needed,") + " though over a short range of log n."
}
