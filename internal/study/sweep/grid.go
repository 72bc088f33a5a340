package sweep

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MostPoints bounds a sweep, since lists multiply faster than people expect.
const MostPoints = 100_000

// List is a flag and the values that it takes in turn.
type List struct {
	Flag   string
	Values []string
}

// Grid returns a point for each row and each choice from the lists, of which the
// last changes fastest. Without rows, the lists alone make the points.
func Grid(job string, rows [][]Setting, lists []List) ([]*Point, error) {
	if len(rows) == 0 {
		rows = [][]Setting{nil}
	}
	for _, list := range lists {
		if len(rows)*len(list.Values) > MostPoints {
			return nil, fmt.Errorf("a sweep has at most %d points: shorten its lists", MostPoints)
		}
		var longer [][]Setting
		for _, row := range rows {
			if slices.ContainsFunc(row, func(s Setting) bool { return s.Flag == list.Flag }) {
				return nil, fmt.Errorf("%s is set both by a flag and by a column of --points: keep one", list.Flag)
			}
			for _, value := range list.Values {
				longer = append(longer, append(slices.Clip(row), Setting{list.Flag, value}))
			}
		}
		rows = longer
	}
	points := make([]*Point, len(rows))
	for i, row := range rows {
		points[i] = &Point{Job: job, Settings: row}
	}
	return points, nil
}

// SplitList returns the values in a comma-separated list. One in double quotes may
// hold commas.
func SplitList(text string) ([]string, error) {
	if !strings.ContainsAny(text, `,"`) && text != "" {
		return []string{text}, nil
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.LazyQuotes = true, true
	lines, err := reader.ReadAll()
	values := slices.Concat(lines...)
	if err == nil && (len(values) == 0 || slices.Contains(values, "")) {
		err = errors.New("the list has an empty value")
	}
	return values, err
}

// ReadRows reads a table whose header names flags, for which isFlag must hold. An
// empty cell leaves its flag out, and a row of them is skipped.
func ReadRows(r io.Reader, isFlag func(string) bool) ([][]Setting, error) {
	const mostBytes = 64 << 20
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), mostBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > mostBytes {
		return nil, errors.New("it is too large to be a list of points")
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.FieldsPerRecord = -1
	// No flag's name has a separator in it, so the header shows which is in use.
	first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	if at := bytes.IndexAny(first, ",;\t"); at >= 0 {
		reader.Comma = rune(first[at])
	}
	reader.TrimLeadingSpace = reader.Comma != '\t'

	var header []string
	var rows [][]Setting
	for len(rows) <= MostPoints {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) && len(rows) == 0 {
			return nil, errors.New("it has no points: give a header that names flags, such as n,degree, and a row for each point")
		} else if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		var row []Setting
		switch {
		case strings.Join(cells, "") == "":
		case header == nil:
			header, err = readHeader(cells, isFlag)
		default:
			row, err = readRow(header, cells)
			rows = append(rows, row)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
	return nil, fmt.Errorf("a sweep has at most %d points", MostPoints)
}

func readHeader(cells []string, isFlag func(string) bool) ([]string, error) {
	header := make([]string, len(cells))
	for i, cell := range cells {
		flag := strings.ReplaceAll(strings.ToLower(strings.TrimLeft(cell, "-")), "_", "-")
		if flag != "" && !isFlag(flag) {
			return nil, fmt.Errorf("the header must name flags of the job, and %q is not one", cell)
		} else if flag != "" && slices.Contains(header, flag) {
			return nil, fmt.Errorf("the header has %q twice", cell)
		}
		header[i] = flag
	}
	return header, nil
}

func readRow(header, cells []string) (row []Setting, err error) {
	if len(cells) < len(header) && strings.Join(header[len(cells):], "") != "" {
		return nil, fmt.Errorf("it has %d of the header's %d columns", len(cells), len(header))
	}
	for i, cell := range cells {
		switch {
		case cell == "":
		case i >= len(header) || header[i] == "":
			return nil, fmt.Errorf("column %d has a value and no name", i+1)
		default:
			row = append(row, Setting{header[i], cell})
		}
	}
	return row, nil
}

// Flags returns every flag that some point sets, in order of first appearance.
func Flags(points []*Point) (flags []string) {
	for _, p := range points {
		for _, s := range p.Settings {
			if !slices.Contains(flags, s.Flag) {
				flags = append(flags, s.Flag)
			}
		}
	}
	return flags
}

// Varied returns the flags that differ between points.
func Varied(points []*Point) []string {
	return slices.DeleteFunc(Flags(points), func(flag string) bool { return len(levels(points, flag)) < 2 })
}

// levels returns the distinct values of a flag, in order of first appearance.
func levels(points []*Point, flag string) (values []string) {
	seen := make(map[string]bool)
	for _, p := range points {
		if value := p.Value(flag); !seen[value] {
			seen[value], values = true, append(values, value)
		}
	}
	return values
}
