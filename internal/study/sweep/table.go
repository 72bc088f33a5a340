package sweep

import (
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/results"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// column is a value in a result, named by its path in the result's JSON.
type column struct {
	name   string
	path   []protoreflect.FieldDescriptor
	reduce func([]float64) float64 // for a list of numbers
}

// resultColumns has every value that a result can hold, apart from curves and text
// in lists.
func resultColumns() []column {
	return slices.DeleteFunc(columnsOf((&geospecv1.Result{}).ProtoReflect().Descriptor(), column{}), func(c column) bool {
		return strings.HasPrefix(c.name, "convergence.") || strings.HasPrefix(c.name, "density.") && c.reduce != nil
	})
}

func columnsOf(message protoreflect.MessageDescriptor, parent column) (columns []column) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		c := column{name: parent.name + string(field.Name()), path: append(slices.Clip(parent.path), field)}
		switch kind := field.Kind(); {
		case field.IsList() && (kind == protoreflect.DoubleKind || kind == protoreflect.Uint32Kind):
			columns = append(columns,
				column{c.name + ".max", c.path, floats.Max}, column{c.name + ".mean", c.path, Mean}, column{c.name + ".min", c.path, floats.Min})
		case field.Cardinality() == protoreflect.Repeated:
		case kind == protoreflect.MessageKind:
			c.name += "."
			columns = append(columns, columnsOf(field.Message(), c)...)
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

// Mean returns the mean of some values, without overflow.
func Mean(values []float64) (mean float64) {
	for i, v := range values {
		mean += v/float64(i+1) - mean/float64(i+1)
	}
	return mean
}

// text returns the column's cell, which is empty where the value is not known.
func (c column) text(result *geospecv1.Result) string {
	value := protoreflect.ValueOfMessage(result.ProtoReflect())
	for _, field := range c.path {
		if !value.Message().Has(field) && (field.HasPresence() || field.IsList()) {
			return ""
		}
		value = value.Message().Get(field)
	}
	switch field := c.path[len(c.path)-1]; {
	case field.IsList():
		numbers := make([]float64, value.List().Len())
		for i := range numbers {
			numbers[i], _ = strconv.ParseFloat(value.List().Get(i).String(), 64) // printed from a number
		}
		return figure.Number(c.reduce(numbers))
	case field.Kind() == protoreflect.DoubleKind:
		return figure.Number(value.Float())
	case field.Kind() == protoreflect.EnumKind:
		if named := field.Enum().Values().ByNumber(value.Enum()); named != nil {
			return string(named.Name())
		}
	}
	return value.String()
}

// number returns the column's value, with true as 1 and false as 0.
func (c column) number(result *geospecv1.Result) (float64, bool) {
	switch text := c.text(result); text {
	case "true":
		return 1, true
	case "false":
		return 0, true
	default:
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil
	}
}

func (c column) numeric() bool {
	kind := c.path[len(c.path)-1].Kind()
	return kind != protoreflect.StringKind && kind != protoreflect.EnumKind
}

func (c column) known(points []*Point) bool {
	return slices.ContainsFunc(points, func(p *Point) bool { return c.text(p.Result) != "" })
}

// WriteTable writes a CSV row for each point: its job, flags and status, and then
// each value of a result that some point has.
func WriteTable(w io.Writer, points []*Point) error {
	flags := Flags(points)
	columns := slices.DeleteFunc(resultColumns(), func(c column) bool { return !c.known(points) })
	header := slices.Concat([]string{"job"}, flags, []string{"status", "reason"})
	for _, c := range columns {
		header = append(header, c.name)
	}
	rows := [][]string{header}
	for _, p := range points {
		row := []string{p.Job}
		for _, flag := range flags {
			row = append(row, p.Value(flag))
		}
		status, reason := p.describe()
		row = append(row, status, reason)
		for _, c := range columns {
			row = append(row, c.text(p.Result))
		}
		rows = append(rows, row)
	}
	return figure.WriteTable(w, rows)
}

func (p *Point) describe() (status, reason string) {
	s, err := p.Status()
	if err != nil {
		reason = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	return string(s), reason
}

// WriteJSON writes the points, each with its whole result.
func WriteJSON(w io.Writer, points []*Point) error {
	type entry struct {
		Job     string            `json:"job"`
		Flags   map[string]string `json:"flags"`
		Status  string            `json:"status"`
		Reason  string            `json:"reason,omitempty"`
		Edges   float64           `json:"expected_edges"`
		Bytes   float64           `json:"expected_bytes"`
		Seconds *float64          `json:"expected_seconds,omitempty"`
		Workers *int              `json:"workers,omitempty"`
		Threads *int              `json:"threads,omitempty"`
		Result  json.RawMessage   `json:"result,omitempty"`
	}
	entries := make([]entry, len(points))
	for i, p := range points {
		e := entry{Job: p.Job, Flags: make(map[string]string), Edges: p.Size.Edges, Bytes: p.Size.Bytes}
		if p.Is(Pending) { // so that finished points read the same on every machine
			e.Seconds, e.Workers, e.Threads = &p.Size.Seconds, &p.Size.Hardware.Workers, &p.Size.Hardware.Threads
		}
		e.Status, e.Reason = p.describe()
		for _, s := range p.Settings {
			e.Flags[s.Flag] = s.Value
		}
		if p.Result != nil {
			var err error
			if e.Result, err = results.JSON(p.Result); err != nil {
				return err
			}
		}
		entries[i] = e
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(map[string][]entry{"points": entries})
}
