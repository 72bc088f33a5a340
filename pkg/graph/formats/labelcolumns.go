package formats

import (
	"fmt"
	"slices"
)

// labelDelimiters are in order of how seldom a name holds them.
const labelDelimiters = "\t;,| "

// labelColumns are the places that a header gives to the vertex and its label.
type labelColumns struct {
	header    record
	delimiter byte
	vertices  []int // candidates, best first, until a row shows which one the graph uses
	label     int
}

// splitLine returns the fields of a line that has the delimiter, and nil for any other.
func splitLine(line []byte, delimiter byte) [][]byte {
	s := splitter{dialect: dialect{delimiter: delimiter}}
	if _, closed := s.split(line); !closed || s.cells < 2 || len(s.fields) == 0 {
		return nil
	}
	return s.fields
}

// findLabelColumns returns nil unless the line has usual titles that settle both columns.
func findLabelColumns(line []byte) *labelColumns {
	for _, delimiter := range []byte(labelDelimiters) {
		header := record{fields: splitLine(line, delimiter)}.clone()
		var ids, indexes, others []int
		for column, title := range header.fields {
			switch kindOfTitle(title, column) {
			case titleID:
				ids = append(ids, column)
			case titleIndex:
				indexes = append(indexes, column)
			case titleOther:
				others = append(others, column)
			case titleClass:
			}
		}
		c := &labelColumns{header: header, delimiter: delimiter, vertices: ids, label: classColumn(header)}
		switch {
		case len(header.fields) < 2, header.hasNumber():
			continue
		case len(ids) > 0 && c.label == noColumn && len(others) == 1:
			c.label = others[0]
		case len(ids) == 0 && delimiter != ' ': // between spaces, one usual word may be part of a title
			c.vertices = slices.Concat(others, indexes)
		}
		if len(c.vertices) > 0 && c.label != noColumn {
			return c
		}
	}
	return nil
}

func classColumn(header record) int {
	keys := titleKeys(header)
	// Gephi's Label is the text to draw, and the class is a later column.
	gephi := len(keys) > 2 && string(header.fields[0]) == "Id" && string(header.fields[1]) == "Label"
	if gephi {
		keys[1] = ""
	}
	for _, title := range classTitles {
		if at := slices.Index(keys, title); at >= 0 {
			return at
		}
	}
	switch {
	case gephi && len(keys) == 3 && keys[2] != "timeset":
		return 2
	case gephi:
		return 1
	}
	return noColumn
}

// plain reports whether the header has just the vertex and then the label.
func (c *labelColumns) plain() bool { return len(c.header.fields) == 2 && c.label == 1 }

func (c *labelColumns) String() string {
	return fmt.Sprintf("vertex column %s, label column %s", quote(c.header.fields[c.vertices[0]]), quote(c.header.fields[c.label]))
}
