package kernel

// FlatRow stands for all Count entries of row Row.
type FlatRow struct{ Row, Count uint32 }

// FlatProduct sets the listed rows of y to those of a sparse matrix times x. cols, and
// weights unless it is nil, hold the rows' entries back to back. Each row starts from
// zero and adds its entries as [Product] does.
//
// The caller guarantees that rows and columns lie inside y and x, and that cols covers
// the rows. What follows in cols is taken for the next call's, and is prefetched.
func FlatProduct(y, x []float64, width int, rows []FlatRow, cols []uint32, weights []float64) {
	if flatProductVector(y, x, width, rows, cols, weights) {
		return
	}
	for _, r := range rows {
		sums := y[int(r.Row)*width:][:width]
		clear(sums)
		if weights == nil {
			addRows(sums, x, cols[:r.Count])
		} else {
			addWeightedRows(sums, x, cols[:r.Count], weights[:r.Count])
			weights = weights[r.Count:]
		}
		cols = cols[r.Count:]
	}
}
