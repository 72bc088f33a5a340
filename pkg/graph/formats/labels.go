package formats

import (
	"bytes"
	"context"
	"io"
	"slices"
)

// Labels puts the rows of a graph in two classes.
type Labels struct {
	Signs   []int8   // by row: +1 for the first class, −1 for the second, 0 for none
	Classes []string // as the file spells them, in descending order
	Ignored int      // lines for vertices that are not in the graph
}

// ReadLabels reads a vertex and its label from each line of a table. rowOf finds a
// vertex among the graph's rows.
func ReadLabels(ctx context.Context, r io.Reader, name string, rows int, rowOf func(name []byte) (int, bool)) (*Labels, error) {
	in, err := openInput(ctx, r)
	if err != nil {
		return nil, inFile(name, err)
	}
	defer in.close()
	table := labelTable{Labels: Labels{Signs: make([]int8, rows)}, rowOf: rowOf}
	lines, err := openText(in, 0)
	if err == nil {
		err = table.read(lines)
	}
	if err == nil {
		err = table.finish()
	}
	if err != nil {
		return nil, inFile(name, err)
	}
	return &table.Labels, nil
}

// labelTable collects labels. Until finish, a sign is a class's place counted from 1.
type labelTable struct {
	Labels
	rowOf func([]byte) (int, bool)

	stranger     string // the first vertex that is not in the graph
	strangerLine int64
}

func (t *labelTable) read(lines *lineReader) error {
	var record []byte
	for {
		line, err := lines.nextData("")
		if line == nil || err != nil {
			return err
		}
		record = append(append(record[:0], line...), '\n')
		if err := t.add(record, lines.line); err != nil {
			return err
		}
	}
}

// add takes one line. It is cut at whichever separator leaves a vertex of the
// graph in front, so names may hold any of the others.
func (t *labelTable) add(record []byte, line int64) error {
	var unknown [][]byte
	for _, delimiter := range []byte("\t;, ") {
		s := splitter{dialect: dialect{delimiter: delimiter}}
		if _, closed := s.split(record); !closed || s.cells < 2 || len(s.fields) == 0 {
			continue
		}
		row, found := t.rowOf(s.fields[0])
		if !found {
			row, found = t.rowOf(UnguardName(s.fields[0]))
		}
		switch {
		case !found && unknown == nil:
			unknown = s.fields
		case !found:
		case len(s.fields) > 2:
			return faultf(line, "a line must hold a vertex and its label, and this one has %d fields", len(s.fields))
		case len(s.fields) == 2:
			return t.label(row, s.fields[0], string(s.fields[1]), line)
		default:
			return nil // an empty label
		}
	}
	// A title or a header comes before every label and has no number in front.
	heading := len(t.Classes) == 0 && isTitle(bytes.TrimLeft(record, `"`))
	if unknown != nil && !heading && !startsWithAny(record, "#%") {
		if t.Ignored++; t.Ignored == 1 {
			t.stranger, t.strangerLine = string(unknown[0]), line
		}
	}
	return nil
}

func (t *labelTable) label(row int, vertex []byte, class string, line int64) error {
	place := slices.Index(t.Classes, class) + 1
	if place == 0 {
		t.Classes = append(t.Classes, class)
		place = len(t.Classes)
		// Beside 1 and −1, a label of 0 means none, as it does in geospec's own output.
		if place > 2 && !slices.Equal(slices.Sorted(slices.Values(t.Classes)), []string{"-1", "0", "1"}) {
			return faultf(line, "there may be only two labels, and %s comes after %s and %s",
				quote(class), quote(t.Classes[0]), quote(t.Classes[1]))
		}
	}
	if old := t.Signs[row]; old != 0 && int(old) != place {
		return faultf(line, "vertex %s has two labels, %s and %s", quote(vertex), quote(t.Classes[old-1]), quote(class))
	}
	t.Signs[row] = int8(place)
	return nil
}

func (t *labelTable) finish() error {
	if len(t.Classes) == 0 {
		return faultf(0, "no line holds a vertex of the graph and its label")
	}
	if t.Ignored > 0 && slices.Contains(t.Signs, 0) {
		return faultf(t.strangerLine,
			"vertex %s is not in the graph, which has vertices without a label too: do the two files number them alike?",
			quote(t.stranger))
	}
	seen := slices.Clone(t.Classes)
	if len(seen) > 2 {
		t.Classes = []string{"-1", "1"}
	}
	slices.Sort(t.Classes)
	slices.Reverse(t.Classes)
	signs := []int8{0}
	for _, class := range seen {
		signs = append(signs, []int8{0, 1, -1}[slices.Index(t.Classes, class)+1])
	}
	for row, place := range t.Signs {
		t.Signs[row] = signs[place]
	}
	return nil
}
