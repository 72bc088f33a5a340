//go:build !noasm

package kernel

// termsPerCall bounds the multiply-adds of one call of a filter's assembly, which
// cannot be preempted.
const termsPerCall = 1 << 22

func (l Layout) filterVector(hits []Hit, first Pair, left, right []byte, cuts []int16, rare bool) (n int, done bool) {
	if !useAVX2() {
		return 0, false
	}
	piece := max(1, termsPerCall/(Group*Group*l.Len()))
	for g := 0; g < len(cuts); g += piece {
		groups, pair := min(piece, len(cuts)-g), int(first.B)<<16+int(first.A)+g*Group
		to, from, steps := &hits[n].Bits, &left[g*l.LeftBytes()], l.ChunkLen/Step
		switch {
		case l.Chunks > 1:
			n += filterChunkedCodes(to, pair, from, &right[0], &cuts[g], groups, steps, l.Chunks, l.Shift())
		case rare:
			n += filterRareCodes(to, pair, from, &right[0], &cuts[g], groups, steps, 1, 0)
		default:
			n += filterCodes(to, pair, from, &right[0], &cuts[g], groups, steps, 1, 0)
		}
	}
	return n, true
}

func filterFloatsVector(mask *Mask, left []float32, order *[Group]uint16, right []float32, dim int, cut float32) bool {
	if !useAVX2() {
		return false
	}
	rows := Group
	if dim > termsPerCall/(Group*Group) {
		rows = tileRows
	}
	for i := 0; i < Group; i += rows {
		filterFloats(&mask[i/2], &left[0], &order[i], &right[0], dim, rows/tileRows, cut)
	}
	return true
}

func fineDotsVector(dots []int32, left, right []int16, rowLen int, pairs []Pair) bool {
	if !useAVX2() {
		return false
	}
	const codesAhead = 1024
	// A term costs about 8 times what it does in a filter, and a pair has a fixed cost too.
	piece := max(1, termsPerCall/8/(rowLen+64))
	ahead := min(1+codesAhead/rowLen, len(pairs))
	last := len(pairs) - ahead
	for i := 0; i < last; i += piece {
		fineDots(&dots[i], &left[0], &right[0], &pairs[i].A, min(piece, last-i), 2*rowLen, ahead)
	}
	if ahead > 0 {
		fineDots(&dots[last], &left[0], &right[0], &pairs[last].A, ahead, 2*rowLen, 0)
	}
	return true
}
