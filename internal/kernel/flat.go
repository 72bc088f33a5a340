package kernel

import "math"

// Entry is a place in a sparse matrix.
type Entry struct{ Row, Col uint16 }

// FlatProduct adds a sparse matrix times x to y, an entry at a time as [Product] does.
// weights is nil or has a value for each entry.
//
// The caller guarantees that rows and columns lie inside y and x. The spare capacity of
// entries may be read, to choose what to prefetch.
func FlatProduct[T Term](y []float64, x []T, width int, entries []Entry, weights []float64) {
	for i := flatProductVector(y, x, width, entries, weights); i < len(entries); i++ {
		e := entries[i]
		sums, terms := y[int(e.Row)*width:][:width], x[int(e.Col)*width:][:width]
		for k, v := range terms {
			if weights == nil {
				sums[k] += float64(v)
			} else {
				sums[k] = math.FMA(weights[i], float64(v), sums[k])
			}
		}
	}
}
