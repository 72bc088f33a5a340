package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/geospec/geospec/internal/output/figure"
)

// SeedFlag is the flag over which a plot takes means.
const SeedFlag = "seed"

// Plot chooses a sweep's axes. An empty field is chosen from the points.
type Plot struct {
	X string // a flag
	Y string // a column of the table

	// Headlines are the columns worth plotting for the job. Without a Y, the first that is known wins.
	Headlines []string
}

// Check refuses axes that the points cannot have.
func (p Plot) Check(points []*Point) error {
	if flags := Flags(points); p.X != "" && !slices.Contains(flags, p.X) {
		return fmt.Errorf("--plot-x must be one of the sweep's flags (%s), not %q", strings.Join(flags, ", "), p.X)
	}
	if _, found := numericColumn(p.Y); p.Y != "" && !found {
		return fmt.Errorf("--plot-y must be a column of numbers in the table, such as graph.edges, not %q", p.Y)
	}
	return nil
}

func numericColumn(name string) (column, bool) {
	for _, c := range resultColumns() {
		if c.name == name && c.numeric() {
			return c, true
		}
	}
	return column{}, false
}

func (p Plot) column(points []*Point) column {
	c, found := numericColumn(p.Y)
	if found {
		return c
	}
	for _, name := range slices.Concat(p.Headlines, []string{"graph.edges"}) {
		if c, found = numericColumn(name); found && c.known(points) {
			break
		}
	}
	return c
}

// numbers parses values, and returns nil unless all are finite numbers.
func numbers(values []string) (parsed []float64) {
	for _, text := range values {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		parsed = append(parsed, v)
	}
	return parsed
}

// flag prefers numbers to names, then more values to fewer, and the seed last.
func (p Plot) flag(points []*Point) string {
	merit := func(flag string) int {
		switch values := levels(points, flag); {
		case len(values) < 2:
			return 0
		case flag == SeedFlag:
			return 1
		case numbers(values) == nil:
			return len(values)
		default:
			return len(values) + MostPoints
		}
	}
	return cmp.Or(p.X, slices.MaxFunc(Flags(points), func(a, b string) int { return merit(a) - merit(b) }))
}

// follows reports whether some other flags decide one flag's value, as n decides the
// degree in a table of points. Such a flag starts no curves of its own.
func follows(points []*Point, flag string, leaders []string) bool {
	decided := make(map[string]string)
	for _, p := range points {
		key := label(p, leaders)
		if value, seen := decided[key]; seen && value != p.Value(flag) {
			return false
		}
		decided[key] = p.Value(flag)
	}
	return true
}

func label(p *Point, flags []string) string {
	var parts []string
	for _, flag := range flags {
		parts = append(parts, flag+" "+cmp.Or(p.Value(flag), "unset"))
	}
	return strings.Join(parts, ", ")
}

// wide reports whether values are better shown on a logarithmic axis.
func wide(values []float64, ratio float64) bool {
	return len(values) > 0 && slices.Min(values) > 0 && slices.Max(values) >= ratio*slices.Min(values)
}

func axisOf(points []*Point, flag string) (figure.Axis, func(*Point) float64) {
	values := levels(points, flag)
	axis, parsed, places := figure.Axis{Label: flag}, numbers(values), make(map[string]float64)
	for i, value := range values {
		if parsed == nil {
			axis.Names, places[value] = append(axis.Names, cmp.Or(value, "unset")), float64(i)
		} else {
			places[value] = parsed[i]
		}
	}
	axis.Whole = !slices.ContainsFunc(parsed, func(v float64) bool { return v != math.Trunc(v) })
	if slices.Sort(parsed); len(parsed) > 2 && wide(parsed, 4) {
		// Steps that grow are those of a geometric list.
		axis.Log = parsed[len(parsed)-1]-parsed[len(parsed)-2] > 1.5*(parsed[1]-parsed[0])
	}
	return axis, func(p *Point) float64 { return places[p.Value(flag)] }
}

// Figure plots a column against a flag, with a curve for each setting of the other
// flags that vary.
func (p Plot) Figure(points []*Point) figure.Figure {
	flag, y := p.flag(points), p.column(points)
	f := figure.Figure{
		Name: "sweep", Title: y.name + " against " + flag, Y: figure.Axis{Label: y.name},
		Caption: "Lines join the means of the runs that converged.",
	}
	leaders := []string{flag}
	for _, other := range Varied(points) {
		if other != SeedFlag && !follows(points, other, leaders) {
			leaders = append(leaders, other)
		} else if other != SeedFlag && other != flag {
			f.Caption += fmt.Sprintf(" --%s changes along with the other flags.", other)
		}
	}
	var names []string
	groups := make(map[string][]*Point)
	for _, point := range points {
		name := cmp.Or(label(point, leaders[1:]), y.name)
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], point)
	}

	var x func(*Point) float64
	var values []float64
	f.X, x = axisOf(points, flag)
	for i, name := range names {
		NewCurve(groups[name], x, y.number).Draw(&f, name, figure.Curve, figure.Ink(i))
	}
	for _, point := range points {
		if v, known := y.number(point.Result); known {
			values = append(values, v)
		}
	}
	f.Y.Log = wide(values, 30)
	return f
}
