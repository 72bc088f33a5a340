package kernel

// Entry is a place in a sparse matrix.
type Entry struct{ Row, Col uint16 }

// FlatProduct adds a sparse matrix times x to y, an entry at a time as [Product] does.
// weights is nil or has a value for each entry.
//
// The caller guarantees that rows and columns lie inside y and x. The spare capacity of
// entries may be read, to choose what to prefetch.
func FlatProduct(y, x []float64, width int, entries []Entry, weights []float64) {
	for i := flatProductVector(y, x, width, entries, weights); i < len(entries); i++ {
		e := entries[i]
		sums, terms := y[int(e.Row)*width:][:width], x[int(e.Col)*width:][:width]
		if weights != nil {
			axpy(sums, weights[i], terms)
			continue
		}
		for k, v := range terms {
			sums[k] += v
		}
	}
}
