package formats

import (
	"bytes"
	"regexp"
)

// maxFields is one more than the widest table, so that a wider one is noticed
// without keeping all its fields.
const maxFields = maxDim + 2

// dialect is how a table is spelled.
type dialect struct {
	delimiter byte   // a space stands for any run of blanks
	comments  string // the marks that start a comment line
	multiline bool   // a quoted field may hold line ends
	decimal   decimalMark
}

// splitter cuts records into fields. Unlike encoding/csv it allocates nothing
// for a record, splits at runs of blanks, and can start at any block.
type splitter struct {
	dialect
	fields    [][]byte // without blanks around them, and without empty ones at the end
	cells     int      // the number of fields with those empty ones
	bare      [][]byte // if not nil, collects the fields that were not quoted
	unescaped []byte   // backs the fields that had doubled quotes
}

var spreadsheetError = regexp.MustCompile(`^#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)`)

// isComment reports whether text starts with a comment line. A cell whose
// formula failed only looks like one.
func (d *dialect) isComment(text []byte) bool {
	text = text[d.skipBlanks(text, 0):]
	return startsWithAny(text, d.comments) && !isSpreadsheetError(text)
}

func isSpreadsheetError(text []byte) bool {
	return len(text) > 3 && text[0] == '#' && text[1]-'A' < 26 && spreadsheetError.Match(text[:min(len(text), 8)])
}

func (d *dialect) skipBlanks(text []byte, i int) int {
	for isBlank(text[i]) && (text[i] != d.delimiter || d.delimiter == ' ') {
		i++
	}
	return i
}

func (d *dialect) separates(c byte) bool { return c == d.delimiter || c == '\t' && d.delimiter == ' ' }

// split reads the record that starts text, which ends in a line feed, and
// returns what follows it. It returns false if a quoted field is still open at
// the end of text.
func (s *splitter) split(text []byte) (rest []byte, closed bool) {
	s.fields = s.fields[:0]
	for i := 0; ; i++ {
		i = s.skipBlanks(text, i)
		field, end, quoted := []byte(nil), 0, false
		if text[i] == '"' {
			if field, end, quoted = s.quotedField(text, i); end < 0 {
				return text, false
			}
		}
		if !quoted {
			field, end = s.bareField(text, i)
			if s.bare != nil && len(s.bare) < maxFields {
				s.bare = append(s.bare, field)
			}
		}
		if len(s.fields) < maxFields {
			s.fields = append(s.fields, field)
		}
		if i = end; text[i] == '\n' {
			s.cells = len(s.fields)
			for len(s.fields) > 0 && len(s.fields[len(s.fields)-1]) == 0 {
				s.fields = s.fields[:len(s.fields)-1]
			}
			return text[i+1:], true
		}
	}
}

func (s *splitter) bareField(text []byte, i int) (field []byte, end int) {
	if c := text[i]; len(s.fields) >= 2 && len(s.fields) < maxFields && (c == '{' || c == '#') {
		line, _ := cutLine(text[i:])
		switch {
		case c == '#' && s.delimiter == ' ' && s.comments != "":
			return nil, i + len(line)
		case len(s.fields) == 2 && isAttributes(trimBlanks(line)):
			return trimBlanks(line), i + len(line)
		}
	}
	for end = i; text[end] != '\n' && !s.separates(text[end]); {
		end++
	}
	return trimBlanks(text[i:end]), end
}

// quotedField reads the field that opens with the quote at text[i]. It returns
// false if that quote is only part of a name, as in `"Al" Smith`, and a negative
// end if text stops before the field does.
func (s *splitter) quotedField(text []byte, i int) (field []byte, end int, quoted bool) {
	doubled := false
	for end = i + 1; ; end++ {
		switch {
		case end == len(text):
			return nil, -1, false
		case text[end] == '\n' && !s.multiline:
			return nil, 0, false
		case text[end] != '"':
			continue
		case text[end+1] == '"':
			doubled = true
			end++
			continue
		}
		break
	}
	field = text[i+1 : end]
	if end++; s.delimiter != ' ' {
		end = s.skipBlanks(text, end)
	}
	if text[end] != '\n' && !s.separates(text[end]) {
		return nil, 0, false
	}
	if doubled {
		start := len(s.unescaped)
		for k := 0; k < len(field); k++ {
			if s.unescaped = append(s.unescaped, field[k]); field[k] == '"' {
				k++
			}
		}
		field = s.unescaped[start:]
	}
	return field, end, true
}

// isAttributes reports whether a field is the Python dictionary that NetworkX
// writes after an edge.
func isAttributes(field []byte) bool {
	return startsWithAny(field, "{") && field[len(field)-1] == '}'
}

var weightAttribute = regexp.MustCompile(`['"]weight['"]\s*:\s*(?:np\.\w+\()?['"]?([^,})'"\s]*)`)

// attributeWeight returns the text of a dictionary's weight, if it has one.
func attributeWeight(field []byte) ([]byte, bool) {
	if !bytes.Contains(field, []byte("weight")) {
		return nil, false
	}
	match := weightAttribute.FindSubmatch(field)
	if match == nil {
		return nil, false
	}
	return match[1], true
}
