package sweep

import (
	"fmt"
	"maps"
	"slices"

	"github.com/geospec/geospec/internal/output/figure"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Measure takes a number from a result, and reports whether the result has it.
type Measure func(*geospecv1.Result) (float64, bool)

// Curve is one measure along one coordinate.
type Curve struct {
	Means []figure.Point // of the sound runs at each X where all have the value, ascending
	Runs  []figure.Point // the sound runs

	unconverged, failed []figure.Point
	lacking             []figure.Point // sound runs whose results do not have the value
}

// NewCurve measures some points. Only those that converged count towards a mean.
// Where one of those lacks the value there is no mean: a value tends to be missing
// when it is extreme, so the others are no fair sample.
func NewCurve(points []*Point, x func(*Point) float64, measure Measure) (c Curve) {
	groups := make(map[float64][]float64)
	for _, p := range points {
		at, known := figure.Point{X: x(p)}, false
		if p.Result != nil {
			at.Y, known = measure(p.Result)
		}
		switch status, _ := p.Status(); {
		case status == OK && known:
			c.Runs, groups[at.X] = append(c.Runs, at), append(groups[at.X], at.Y)
		case status == OK:
			c.lacking = append(c.lacking, figure.Point{X: at.X})
		case status == Unconverged && known:
			c.unconverged = append(c.unconverged, at)
		case status == Unconverged || status == Failed:
			c.failed = append(c.failed, figure.Point{X: at.X})
		}
	}
	for _, at := range c.lacking {
		delete(groups, at.X)
	}
	for _, at := range slices.Sorted(maps.Keys(groups)) {
		c.Means = append(c.Means, figure.Point{X: at, Y: Mean(groups[at])})
	}
	return c
}

// Draw adds the curve to a figure. Its bad points join those of earlier curves, in
// three series that stay last.
func (c Curve) Draw(f *figure.Figure, name string, style figure.Style, ink figure.Ink) {
	if len(c.Runs) > len(c.Means) && style != figure.Dashed {
		f.Add(figure.Series{Name: name + ", each run", Style: figure.Dots, Ink: ink, Points: c.Runs, Quiet: len(c.Means) > 0})
	}
	f.Add(figure.Series{Name: name, Style: style, Ink: ink, Points: c.Means})
	for _, bad := range []figure.Series{
		{Style: figure.Floor, Ink: figure.Grey, Points: c.lacking},
		{Name: "did not converge", Style: figure.Crosses, Ink: figure.Alarm, Points: c.unconverged},
		{Name: "failed", Style: figure.Floor, Ink: figure.Alarm, Points: c.failed},
	} {
		if at := slices.IndexFunc(f.Series, func(s figure.Series) bool { return s.Style == bad.Style && s.Ink == bad.Ink }); at >= 0 {
			bad.Points = slices.Concat(f.Series[at].Points, bad.Points)
			f.Series = slices.Delete(f.Series, at, at+1)
		}
		if bad.Name == "" {
			bad.Name = fmt.Sprintf("%d without a value (no mean there)", len(bad.Points))
		}
		f.Add(bad)
	}
}
