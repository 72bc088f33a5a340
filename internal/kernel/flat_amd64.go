//go:build !noasm

package kernel

func flatProductVector(y, x []float64, width int, rows []FlatRow, cols []uint32, weights []float64) bool {
	if !useAVX2() || Width%width != 0 {
		return false
	}
	for len(rows) > 0 {
		var r, e int
		if weights == nil {
			r, e = unweightedFlatPiece(&y[0], &x[0], width, rows, cols)
		} else {
			r, e = weightedFlatPiece(&y[0], &x[0], width, rows, cols, weights)
			weights = weights[e:]
		}
		rows, cols = rows[r:], cols[e:]
	}
	return true
}

func unweightedFlatPiece(y, x *float64, width int, rows []FlatRow, cols []uint32) (rowsDone, entriesDone int) {
	switch {
	case width == 1:
		return flat1(y, x, &rows[0].Row, len(rows), cols, nil)
	case width == 2:
		return flat2(y, x, &rows[0].Row, len(rows), cols, nil)
	case width == 4:
		return flat4(y, x, &rows[0].Row, len(rows), cols, nil)
	case useAVX512():
		return flat8Z(y, x, &rows[0].Row, len(rows), cols, nil)
	}
	return flat8(y, x, &rows[0].Row, len(rows), cols, nil)
}

func weightedFlatPiece(y, x *float64, width int, rows []FlatRow, cols []uint32, weights []float64) (rowsDone, entriesDone int) {
	switch {
	case width == 1:
		return flat1Weighted(y, x, &rows[0].Row, len(rows), cols, weights)
	case width == 2:
		return flat2Weighted(y, x, &rows[0].Row, len(rows), cols, weights)
	case width == 4:
		return flat4Weighted(y, x, &rows[0].Row, len(rows), cols, weights)
	case useAVX512():
		return flat8WeightedZ(y, x, &rows[0].Row, len(rows), cols, weights)
	}
	return flat8Weighted(y, x, &rows[0].Row, len(rows), cols, weights)
}
