package scaling

import (
	"io"
	"strings"

	"github.com/geospec/geospec/internal/cost"
	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
)

const (
	jsonFile  = "scaling.json"
	tableFile = "scaling.md"
)

var workersAxis = figure.Axis{Label: "workers", Whole: true}

// figures lists what is drawn, by the stems of the files.
var figures = []struct {
	name string
	draw func(*Report) figure.Figure
}{
	{"speedup", (*Report).speedupFigure},
	{"efficiency", (*Report).efficiencyFigure},
	{"bytes", (*Report).bytesFigure},
	{"phases", (*Report).phasesFigure},
	{"predictions", (*Report).predictionsFigure},
}

// FileNames lists what [Report.Files] gives.
func FileNames() []string {
	names := []string{jsonFile, tableFile, report.PageFile}
	for _, f := range figures {
		svg, csv := report.FigureFiles(f.name)
		names = append(names, svg, csv)
	}
	return names
}

// Files returns the report as JSON, as tables, and as a page with its figures.
func (r *Report) Files(command string) []report.File {
	page := report.Page{Title: "Scaling", Warning: strings.Join(r.Warnings, " "), Summary: r.Markdown(), Command: command}
	for _, f := range figures {
		drawn := f.draw(r)
		drawn.Name = f.name
		page.Sections = append(page.Sections, report.Section{Figure: drawn})
	}
	return append([]report.File{
		{Name: jsonFile, Write: r.WriteJSON},
		{Name: tableFile, Write: func(w io.Writer) error {
			_, err := io.WriteString(w, page.Summary)
			return err
		}},
	}, page.Files()...)
}

// curve adds a figure of each point, in the next ink.
func curve(f *figure.Figure, name string, points []Point, y func(Point) float64) {
	s := figure.Series{Name: name, Style: figure.Curve, Ink: figure.Ink(len(f.Series))}
	for _, p := range points {
		s.Points = append(s.Points, figure.Point{X: float64(p.Workers), Y: y(p)})
	}
	f.Add(s)
}

func (r *Report) speedupFigure() figure.Figure {
	f := figure.Figure{
		Title: "Measured speed-up", Caption: "Strong scaling at n = " + comma(r.Setup.N) + ", against the fewest workers.",
		X: workersAxis, Y: figure.Axis{Label: "speed-up", Zero: true},
	}
	curve(&f, "graph", r.Strong, func(p Point) float64 { return p.GraphSpeedup })
	curve(&f, "solve", r.Strong, func(p Point) float64 { return p.SolveSpeedup })
	fewest, most := float64(r.Setup.Workers[0]), float64(r.Setup.MostWorkers())
	f.Add(figure.Series{Name: "ideal", Style: figure.Line, Ink: figure.Grey, Points: []figure.Point{{X: fewest, Y: 1}, {X: most, Y: most / fewest}}})
	return f
}

func (r *Report) efficiencyFigure() figure.Figure {
	f := figure.Figure{
		Title: "Measured efficiency", Caption: "The work of one worker in a second, against that with the fewest workers.",
		X: workersAxis, Y: figure.Axis{Label: "efficiency", Zero: true},
	}
	for _, series := range [][]Point{r.Strong, r.Weak} {
		name := string(series[0].Series)
		curve(&f, "graph, "+name, series, func(p Point) float64 { return p.GraphEfficiency })
		curve(&f, "solve, "+name, series, func(p Point) float64 { return p.SolveEfficiency })
	}
	f.Rule("ideal", figure.Grey, 1)
	return f
}

func (r *Report) bytesFigure() figure.Figure {
	f := figure.Figure{
		Title: "Measured bytes sent", Caption: "From worker to worker, over the whole job. Every worker receives the whole block of each product.",
		X: workersAxis, Y: figure.Axis{Label: "MB", Zero: true},
	}
	sent := func(p Point) float64 { return p.BytesSent / 1e6 }
	curve(&f, string(Strong), r.Strong, sent)
	curve(&f, string(Weak), r.Weak, sent)
	return f
}

func (r *Report) phasesFigure() figure.Figure {
	f := figure.Figure{
		Title: "Measured time in each phase", Caption: "Strong scaling. Products include their exchange. The rest is dense work on rows, round trips and checkpoints.",
		X: workersAxis, Y: figure.Axis{Label: "seconds", Zero: true},
	}
	curve(&f, "graph", r.Strong, func(p Point) float64 { return p.GraphSeconds })
	curve(&f, "products", r.Strong, func(p Point) float64 { return p.ProductSeconds })
	curve(&f, "rest of solving", r.Strong, func(p Point) float64 { return p.SolveSeconds - p.ProductSeconds })
	return f
}

func (r *Report) predictionsFigure() figure.Figure {
	f := figure.Figure{
		Title: "Predicted time", Caption: "Predictions, not measurements. " + r.assumptions(),
		X: figure.Axis{Label: "workers", Log: true}, Y: figure.Axis{Label: "predicted seconds", Log: true},
	}
	unfit := figure.Series{Name: "does not fit in memory", Style: figure.Crosses, Ink: figure.Alarm}
	for i, n := range r.Target.Sizes {
		building := figure.Series{Name: "graph, n = " + comma(n), Style: figure.Dashed, Ink: figure.Ink(2 * i)}
		solving := figure.Series{Name: "solve, n = " + comma(n), Style: figure.Dashed, Ink: figure.Ink(2*i + 1)}
		for _, p := range r.Predictions[i*len(r.Target.Workers):][:len(r.Target.Workers)] {
			at := figure.Point{X: float64(p.Workers), Y: p.GraphSeconds}
			building.Points = append(building.Points, at)
			solving.Points = append(solving.Points, figure.Point{X: at.X, Y: p.SolveSeconds})
			if p.Limit == cost.Memory {
				unfit.Points = append(unfit.Points, at)
			}
		}
		if len(r.Target.Workers) == 1 { // a line needs two points
			building.Style, solving.Style = figure.Dots, figure.Dots
		}
		f.Add(building)
		f.Add(solving)
	}
	f.Add(unfit)
	return f
}
