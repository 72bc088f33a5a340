package formats

import (
	"bytes"
	"slices"
)

// checkEdgeShape refuses a table without a header whose first two columns are
// probably not the ends of its edges.
func checkEdgeShape(rows []record, delimiter byte) error {
	first := rows[0]
	if 2*countRows(rows, startsWithCutTuple) > len(rows) {
		return faultf(first.line, "%v has names in brackets that are cut at the delimiter: "+
			"choose another with --delimiter, or export with tabs between the names", first)
	}
	if at := slices.IndexFunc(rows, hasLateAttributes); at >= 0 {
		return faultf(rows[at].line, "%v has more than two fields before its attributes: if names hold spaces, export with tabs between them; "+
			"if the third is a multigraph's key, --columns 1,2 reads the edges without weights", rows[at])
	}
	if len(first.fields) < 3 || first.startsWithNumbers() {
		return nil
	}
	switch {
	case allRows(rows, func(r record) bool { return len(r.fields) >= 3 && isArrow(r.fields[1]) }):
		return faultf(first.line, "%v has a sign between its ends: read them with --columns 1,3", first)
	case delimiter == ' ' && allRows(rows, hasInnerArrow):
		return faultf(first.line, "%v has a sign between names with spaces: export with tabs between the names, or choose a --delimiter", first)
	case thirdHoldsVertices(rows):
		return faultf(first.line, "column 3 of %v could hold vertices: use --columns 1,3 for source, relation and target, "+
			"or --columns 1,2 to ignore it; an adjacency list must be saved with one edge in each row", first)
	case delimiter == ' ' && startsWithFullNames(rows):
		return faultf(first.line, "%v could start with a name that has a space: export with tabs between the names, "+
			"or take the first two words as the ends with --columns 1,2", first)
	}
	return nil
}

// startsWithCutTuple recognizes a part of a name such as NetworkX's "(0, 1)".
func startsWithCutTuple(r record) bool {
	name := r.fields[0]
	return len(name) > 1 && name[0] == '(' && bytes.IndexByte(name, ')') < 0
}

func hasLateAttributes(r record) bool {
	at := slices.IndexFunc(r.fields, func(f []byte) bool {
		return string(f) == "{}" || bytes.HasPrefix(f, []byte("{'"))
	})
	return at > 2 && bytes.HasSuffix(r.fields[len(r.fields)-1], []byte("}"))
}

func isArrow(word []byte) bool {
	return equalsAny(word, "->", "-->", "--", "-", "<-", "<->", "=>", "→", "–")
}

func hasInnerArrow(r record) bool {
	return len(r.fields) > 3 && !isNumber(r.fields[len(r.fields)-1]) && slices.ContainsFunc(r.fields[1:len(r.fields)-1], isArrow)
}

func countShared(a, b map[string]bool) int {
	n := 0
	for value := range a {
		if b[value] {
			n++
		}
	}
	return n
}

// thirdHoldsVertices recognizes adjacency lists, and triples with a relation
// between the ends, as in Cytoscape's SIF.
func thirdHoldsVertices(rows []record) bool {
	const mostRelations = 20
	first, second, third := valuesOf(rows, 0), valuesOf(rows, 1), valuesOf(rows, 2)
	sources := countShared(third, first)
	relation := len(second) <= mostRelations && countShared(second, first) == 0
	switch {
	case slices.ContainsFunc(rows, func(r record) bool { return isAttributes(r.field(2)) }):
		return false
	case 2*countRows(rows, func(r record) bool { return looksNumeric(r.field(2)) }) >= len(rows):
		// Weights coincide with numbered vertices by chance.
		return relation && len(second) == 1 && sources > 1
	case relation && len(third) > len(second) && (sources > 0 || len(second) == 1):
		return true
	}
	shared := max(sources, countShared(third, second))
	return shared > 0 && 4*shared >= len(third)
}

// startsWithFullNames reports whether the first two words always come together
// and repeat, which would make the graph a set of separate, repeated edges.
func startsWithFullNames(rows []record) bool {
	pairs := map[[2]string]bool{}
	for _, r := range rows {
		if len(r.fields) < 3 || looksNumeric(r.fields[2]) || isAttributes(r.fields[2]) {
			return false
		}
		pairs[[2]string{string(r.fields[0]), string(r.fields[1])}] = true
	}
	first, second := valuesOf(rows, 0), valuesOf(rows, 1)
	return 2*len(pairs) <= len(rows) && 4*len(pairs) <= 5*min(len(first), len(second)) && countShared(first, second) == 0
}

// isAdjacencyMatrix recognizes a square of numbers by its zero diagonal and its
// symmetry. Three edges could have either by chance.
func isAdjacencyMatrix(rows []record) bool {
	if !allRows(rows, func(r record) bool { return len(r.fields) == len(rows) }) {
		return false
	}
	hollow, symmetric := true, true
	for i, row := range rows {
		n, ok := parseWhole(row.fields[i])
		hollow = hollow && ok && n == 0
		for j := range i {
			symmetric = symmetric && bytes.Equal(row.fields[j], rows[j].fields[i])
		}
	}
	return hollow && symmetric || len(rows) > 3 && (hollow || symmetric)
}
