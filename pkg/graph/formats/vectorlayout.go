package formats

import (
	"fmt"
	"slices"
)

// planVectors works out the layout of a table of vectors, and consumes what
// stands above the first.
func planVectors(l *lineReader, set settings) (*vectorTable, error) {
	s, err := sampleTable(l, set, func(sample) bool { return false })
	if err != nil {
		return nil, err
	}
	t := &vectorTable{dialect: s.dialect}
	skip, header, err := findVectorHeader(s.rows, set)
	if err != nil {
		return nil, err
	}
	rows := s.rows[skip:]
	if len(rows) == 0 {
		return nil, faultf(0, "the file has no vectors")
	}
	if skip > 0 {
		t.notes = append(t.notes, fmt.Sprintf("the vectors start on line %d, below %v", rows[0].line, s.rows[skip-1]))
	}
	if t.named, err = hasRowNames(header, rows, set); err != nil {
		return nil, err
	}
	t.dim, t.firstLine = len(rows[0].fields), rows[0].line
	if t.named {
		t.dim--
		t.notes = append(t.notes, "names from column 1")
	}
	if t.dim > maxDim {
		return nil, faultf(t.firstLine, "the vectors have more coordinates than the limit of %d", maxDim)
	}
	if t.dim == 0 {
		return nil, faultf(t.firstLine, "%v has no coordinates: check --delimiter and --row-names", rows[0])
	}
	t.decimal = chooseDecimal(set, t.delimiter, rows, t.width()-t.dim, t.width())
	t.doubtComments = t.named && set.Comments == ""
	if skip > 0 {
		l.discard(s.text[:s.rows[skip-1].end])
	}
	return t, nil
}

// isVector reports whether a row has numbers, after a name if any.
func isVector(r record) bool {
	values := r.fields[min(1, len(r.fields)-1):]
	return !slices.ContainsFunc(values, func(word []byte) bool { return !looksNumeric(word) && !isMissing(word) })
}

// findVectorHeader returns how many rows stand above the first vector, and the
// header among them.
func findVectorHeader(rows []record, set settings) (skip int, header record, err error) {
	for ; skip < min(len(rows)-1, maxTitleLines) && isVectorTitle(rows[skip], rows[skip+1]); skip++ {
		header = rows[skip]
	}
	if skip == len(rows) {
		return skip, header, nil
	}
	first := rows[skip]
	fits := len(header.fields) > 0 && len(first.fields)-len(header.fields) <= 1 && len(header.fields) <= len(first.fields)
	switch {
	case set.Header == no && fits && len(header.fields) == len(first.fields):
		return skip - 1, record{}, nil
	case set.Header == no:
		return skip, record{}, nil
	case fits && (len(header.fields) > 1 || len(first.fields) == 1):
		return skip, header, nil
	case set.Header == yes, !isVector(first) && !first.hasNumber():
		return skip + 1, first, nil
	case !isVector(first) && !isNumber(first.fields[0]):
		return 0, record{}, headerOrVector(first)
	}

	// Pandas numbers the columns of a frame that has no titles.
	numbers := first.fields
	if !isNumber(numbers[0]) {
		numbers = numbers[1:]
	}
	for i, word := range numbers {
		if n, ok := parsePlain(word); !ok || n != int64(i) {
			return skip, record{}, nil
		}
	}
	integers := allRows(rows[skip+1:], func(r record) bool { return areIntegers(r.fields[len(first.fields)-len(numbers):]) })
	switch {
	case len(numbers) == 0:
	case len(first.fields[0]) == 0, len(numbers) > 2 && !integers:
		return skip + 1, first, nil
	case len(numbers) > 4 && len(rows) > skip+1, len(numbers) == 2 && !integers:
		return 0, record{}, headerOrVector(first)
	}
	return skip, record{}, nil
}

func headerOrVector(row record) error {
	return faultf(row.line, "%v could be a header or a vector: say which with --header yes|no", row)
}

// isVectorTitle reports whether a row is a title or a header. One that could
// be a vector with a mistake in it is neither.
func isVectorTitle(row, next record) bool {
	if len(row.fields) == 2 && len(next.fields) > 2 && isInteger(row.fields[0]) && !isNumber(next.fields[0]) {
		dim, ok := parsePlain(row.fields[1]) // word2vec's line of counts
		return ok && dim == int64(len(next.fields)-1)
	}
	switch {
	case isNumber(row.fields[0]):
		return false
	case isVector(row):
		return len(row.fields) != len(next.fields) && (!isVector(next) || isNumber(next.fields[0]))
	}
	return !row.hasNumber() || len(row.fields) != len(next.fields)
}

func areIntegers(words [][]byte) bool {
	return !slices.ContainsFunc(words, func(word []byte) bool { return !isInteger(word) })
}

func hasRowNames(header record, rows []record, set settings) (bool, error) {
	width := len(rows[0].fields)
	words := countRows(rows, func(r record) bool { return !looksNumeric(r.fields[0]) && !isMissing(r.fields[0]) })
	switch {
	case set.RowNames != "":
		return set.RowNames == yes, nil
	case width == 1:
		return false, nil
	case 2*words > len(rows), len(header.fields) == width && slices.Contains(rowNameTitles, titleKey(header.fields[0])):
		return true, nil
	}

	// Distinct integers beside fractions are as likely to be ids as a coordinate.
	ids := map[string]bool{}
	for _, row := range rows {
		if isInteger(row.fields[0]) {
			ids[string(row.fields[0])] = true
		}
	}
	if len(ids) < len(rows) {
		return false, nil
	}
	if len(header.fields) == width-1 { // R gives its row names no title
		return true, nil
	}
	for column := 1; column < width; column++ {
		if len(rows) < 3 || allRows(rows, func(r record) bool { return isInteger(r.field(column)) }) {
			return false, nil
		}
	}
	return false, faultf(rows[0].line, "column 1 has distinct integers, which could be names or a coordinate: say which with --row-names yes|no")
}
