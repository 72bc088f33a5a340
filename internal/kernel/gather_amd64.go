//go:build !noasm

package kernel

func gatherDotsVector(dots, own, x []float32, cols []uint16) int {
	const group, lookAhead = 4, 8
	if !useAVX2() || len(cols) < group {
		return 0
	}
	// What follows cols in its array is usually the next call's, so it is prefetched too.
	ahead := min(lookAhead, cap(cols)-len(cols))
	gatherDots4(&dots[0], &own[0], &x[0], 4*len(own), &cols[0], len(cols)/group, ahead)
	if last := len(cols) - group; last%group != 0 { // a ragged end overlaps the group before it
		gatherDots4(&dots[last], &own[0], &x[0], 4*len(own), &cols[last], 1, ahead)
	}
	return len(cols)
}

func gatherSumVector(sum, x []float32, cols []uint16, weights []float32) bool {
	if !useAVX2() || len(cols) == 0 {
		return false
	}
	stride, k := 4*len(sum), 0
	for ; k+64 <= len(sum); k += 64 {
		gatherSum64(&sum[k], &x[k], stride, &cols[0], &weights[0], len(cols))
	}
	for ; k+16 <= len(sum); k += 16 {
		gatherSum16(&sum[k], &x[k], stride, &cols[0], &weights[0], len(cols))
	}
	if k < len(sum) {
		gatherSum8(&sum[k], &x[k], stride, &cols[0], &weights[0], len(cols))
	}
	return true
}
