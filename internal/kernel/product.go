package kernel

import "math"

// Run stands for Last+1 consecutive entries of row Row.
type Run struct{ Row, Last uint16 }

// Term is the type of a sparse product's operand. A whole number counts as the float64 that it equals.
type Term interface{ float64 | int32 }

// Product adds a sparse matrix times x to y. cols, and weights unless it is nil,
// hold the entries of the runs back to back. Entries are added one at a time, in
// order: y[Row] += x[col], or y[Row] = FMA(weight, x[col], y[Row]).
//
// The caller guarantees that rows and columns lie inside y and x, and that cols
// covers the runs. The assembly does not check.
func Product[T Term](y []float64, x []T, width int, runs []Run, cols []uint16, weights []float64) {
	if productVector(y, x, width, runs, cols, weights) {
		return
	}
	for _, r := range runs {
		n := int(r.Last) + 1
		sums := y[int(r.Row)*width:][:width]
		if weights == nil {
			addRows(sums, x, cols[:n])
		} else {
			addWeightedRows(sums, x, cols[:n], weights[:n])
			weights = weights[n:]
		}
		cols = cols[n:]
	}
}

// Prefetch starts to fetch the beginning of a coming [Product]'s matrix, which must
// not be empty. The processor takes up the rest by itself.
func Prefetch(runs []Run, cols []uint16) {
	const mostLines = 12
	prefetchVector(&runs[0].Row, min(mostLines, 1+len(runs)/16))
	prefetchVector(&cols[0], min(mostLines, 1+len(cols)/32))
}

// addRows takes four columns at a time, then one, to keep the sums in registers.
func addRows[T Term](sums []float64, x []T, cols []uint16) {
	width, k := len(sums), 0
	for ; k+4 <= width; k += 4 {
		s0, s1, s2, s3 := sums[k], sums[k+1], sums[k+2], sums[k+3]
		for _, col := range cols {
			v := (*[4]T)(x[int(col)*width+k:])
			s0, s1, s2, s3 = s0+float64(v[0]), s1+float64(v[1]), s2+float64(v[2]), s3+float64(v[3])
		}
		sums[k], sums[k+1], sums[k+2], sums[k+3] = s0, s1, s2, s3
	}
	for ; k < width; k++ {
		s := sums[k]
		for _, col := range cols {
			s += float64(x[int(col)*width+k])
		}
		sums[k] = s
	}
}

func addWeightedRows[T Term](sums []float64, x []T, cols []uint16, weights []float64) {
	width, k := len(sums), 0
	for ; k+4 <= width; k += 4 {
		s0, s1, s2, s3 := sums[k], sums[k+1], sums[k+2], sums[k+3]
		for e, col := range cols {
			w, v := weights[e], (*[4]T)(x[int(col)*width+k:])
			s0, s1 = math.FMA(w, float64(v[0]), s0), math.FMA(w, float64(v[1]), s1)
			s2, s3 = math.FMA(w, float64(v[2]), s2), math.FMA(w, float64(v[3]), s3)
		}
		sums[k], sums[k+1], sums[k+2], sums[k+3] = s0, s1, s2, s3
	}
	for ; k < width; k++ {
		s := sums[k]
		for e, col := range cols {
			s = math.FMA(weights[e], float64(x[int(col)*width+k]), s)
		}
		sums[k] = s
	}
}
