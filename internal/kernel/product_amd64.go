//go:build !noasm

package kernel

func productVector[T Term](y []float64, x []T, width int, runs []Run, cols []uint16, weights []float64) bool {
	if !useAVX2() || !hasRoutines(width) || len(runs) == 0 {
		return false
	}
	exact, _ := any(&x[0]).(*float64)
	whole, _ := any(&x[0]).(*int32)
	if whole != nil && width != Width {
		return false
	}
	for entry := 0; len(runs) > 0; {
		var weight *float64
		if weights != nil {
			weight = &weights[entry]
		}
		var r, e int
		if whole != nil {
			r, e = wholePiece(y, whole, &runs[0].Row, len(runs), cols[entry:], weight)
		} else {
			r, e = exactPiece(y, exact, width, &runs[0].Row, len(runs), cols[entry:], weight)
		}
		runs, entry = runs[r:], entry+e
	}
	return true
}

// These routines are called by name, since a table of them would send their arguments to the heap.

func exactPiece(y []float64, x *float64, width int, runs *uint16, count int, cols []uint16, weights *float64) (runsDone, entriesDone int) {
	switch plain := weights == nil; {
	case width == 1 && plain:
		return product1(y, x, runs, count, cols, nil)
	case width == 1:
		return product1Weighted(y, x, runs, count, cols, weights)
	case width == 4 && plain:
		return product4(y, x, runs, count, cols, nil)
	case width == 4:
		return product4Weighted(y, x, runs, count, cols, weights)
	case useAVX512() && plain:
		return product8Z(y, x, runs, count, cols, nil)
	case useAVX512():
		return product8WeightedZ(y, x, runs, count, cols, weights)
	case plain:
		return product8(y, x, runs, count, cols, nil)
	default:
		return product8Weighted(y, x, runs, count, cols, weights)
	}
}

func wholePiece(y []float64, x *int32, runs *uint16, count int, cols []uint16, weights *float64) (runsDone, entriesDone int) {
	switch plain := weights == nil; {
	case useAVX512() && plain:
		return product8WholeZ(y, x, runs, count, cols, nil)
	case useAVX512():
		return product8WholeWeightedZ(y, x, runs, count, cols, weights)
	case plain:
		return product8Whole(y, x, runs, count, cols, nil)
	default:
		return product8WholeWeighted(y, x, runs, count, cols, weights)
	}
}

// flatRoutines is indexed by width, and then by whether there are weights.
type flatRoutines[T Term] [Width + 1][2]func(y *float64, x *T, entries *uint16, rounds, ahead int, weights *float64)

var (
	flatExact = flatRoutines[float64]{1: {flat1, flat1Weighted}, 4: {flat4, flat4Weighted}, 8: {flat8, flat8Weighted}}
	flatWhole = flatRoutines[int32]{8: {flat8Whole, flat8WholeWeighted}}
)

func flatProductVector[T Term](y []float64, x []T, width int, entries []Entry, weights []float64) int {
	const round, lookAhead = 4, 128
	table, isExact := any(&flatExact).(*flatRoutines[T])
	if !isExact {
		table, _ = any(&flatWhole).(*flatRoutines[T])
	}
	if table[width][0] == nil {
		return 0
	}
	return inRounds(len(entries), round, func(at, rounds int) {
		end := at + round*rounds
		ahead := min(lookAhead, cap(entries)-end)
		if weights == nil {
			table[width][0](&y[0], &x[0], &entries[at].Row, rounds, ahead, nil)
		} else {
			table[width][1](&y[0], &x[0], &entries[at].Row, rounds, ahead, &weights[at:end][0])
		}
	})
}

func extentsVector(peaks, squares *Lanes, x []float64) int {
	return inRounds(len(x), Width, func(i, n int) { laneExtents(&peaks[0], &squares[0], &x[i], n) })
}

func roundLanesVector(dst []int32, x []float64, factors *Lanes) int {
	return inRounds(len(x), Width, func(i, n int) { roundLanes(&dst[i], &x[i], &factors[0], n) })
}

func scaleLanesVector(x []float64, factors *Lanes) int {
	return inRounds(len(x), Width, func(i, n int) { scaleLanes(&x[i], &factors[0], n) })
}
