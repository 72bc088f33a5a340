package formats

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
)

// TableWriter writes a CSV file with a row of numbers for each vertex.
//
// A name that a spreadsheet would run as a formula gets an apostrophe in front:
// one that starts with =, +, -, @, a tab or a carriage return and is not a plain
// number. So does such a name that has spaces in front, which a spreadsheet may
// trim, or apostrophes, which makes the rule reversible. [UnguardName] undoes it.
type TableWriter struct {
	out        *bufio.Writer
	line, name []byte
}

// NewTableWriter returns a writer whose first line is the header, if there is
// one. The header includes the title of the column of names.
func NewTableWriter(w io.Writer, header ...string) *TableWriter {
	t := &TableWriter{out: bufio.NewWriterSize(w, bufferSize)}
	for i, title := range header {
		end := byte(',')
		if i == len(header)-1 {
			end = '\n'
		}
		t.line = append(t.appendText(t.line, []byte(title)), end)
	}
	_, _ = t.out.Write(t.line) // the buffer keeps an error for Row and Flush
	return t
}

// Row writes a name and its values, with the digits to read them back exactly.
func (t *TableWriter) Row(name []byte, values []float64) error {
	line := t.appendText(t.line[:0], name)
	for _, value := range values {
		line = append(line, ',')
		if whole := int64(value); value != 0 && value > -1e15 && value < 1e15 && float64(whole) == value {
			line = strconv.AppendInt(line, whole, 10) // a row number stays 1000000, not 1e+06
		} else {
			line = strconv.AppendFloat(line, value, 'g', -1, 64)
		}
	}
	t.line = append(line, '\n')
	_, err := t.out.Write(t.line)
	return err
}

// Flush writes what is buffered.
func (t *TableWriter) Flush() error { return t.out.Flush() }

func (t *TableWriter) appendText(line, text []byte) []byte {
	if needsGuard(text) {
		t.name = append(append(t.name[:0], '\''), text...)
		text = t.name
	}
	// Spreadsheets in some locales split at semicolons or tabs.
	return appendField(line, text, ",;\t#%")
}

func needsGuard(name []byte) bool {
	name = bytes.TrimLeft(name, "' ")
	if _, number := parseFloat(name); number && name[0] != '+' {
		return false
	}
	return startsWithAny(name, "=+-@\t\r")
}

// UnguardName returns the name that [TableWriter] wrote as the given field.
func UnguardName(field []byte) []byte {
	if startsWithAny(field, "'") && needsGuard(field) {
		return field[1:]
	}
	return field
}

// appendField appends text, in double quotes if it has one of the special
// bytes or would otherwise not be read back as it is.
func appendField(line, text []byte, special string) []byte {
	plain := len(text) > 0 && len(trimBlanks(text)) == len(text)
	for i := 0; plain && i < len(text); i++ {
		if c := text[i]; c-'0' > 9 {
			plain = c != '"' && c != '\n' && c != '\r' && !startsWithAny(text[i:], special)
		}
	}
	if plain {
		return append(line, text...)
	}
	line = append(line, '"')
	for _, c := range text {
		if line = append(line, c); c == '"' {
			line = append(line, c)
		}
	}
	return append(line, '"')
}
