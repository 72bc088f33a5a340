package kernel

import "slices"

// Fan is the number of boxes in a node of a spatial index, and of rows in a leaf.
const Fan = 8

// NodeLen returns the number of values in a node: [Fan] weights, and then for each
// coordinate the Fan lower ends of the boxes and their Fan upper ends.
func NodeLen(dim int) int { return Fan * (1 + 2*dim) }

// NearBoxes lists the boxes of the given nodes for which
//
//	scale·weight + Σ max(lower − u, u − upper, 0)² ≤ limit,
//
// in float32 and summed from left to right, and returns their number. Box i of node
// k is listed as Fan·k+i. near needs room for all the boxes. The caller guarantees
// that the nodes lie inside level, and that nothing gives a NaN.
func NearBoxes(near []uint32, level []float32, nodes []uint32, u []float32, scale, limit float32) int {
	near = near[:Fan*len(nodes)]
	n, done := nearBoxesVector(near, level, nodes, u, scale, limit)
	if done {
		return n
	}
	for _, k := range nodes {
		node := level[int(k)*NodeLen(len(u)):]
		for i := range Fan {
			sum := float32(scale * node[i])
			for c, v := range u {
				if gap := node[Fan*(2*c+1)+i] - v; gap > 0 {
					sum += float32(gap * gap)
				} else if gap = v - node[Fan*(2*c+2)+i]; gap > 0 {
					sum += float32(gap * gap)
				}
			}
			if sum <= limit {
				near[n] = Fan*k + uint32(i)
				n++
			}
		}
	}
	return n
}

// ReachingRows lists the names of the rows in the given leaves whose dot product with
// x, summed in float64 in coordinate order, is at least threshold, and returns their
// number. A leaf is [Fan] rows, transposed, and as many names. x must hold float32
// values, so that products are exact. found needs room for all the rows, and the
// caller guarantees that the leaves lie inside rows and names.
func ReachingRows(found []uint32, rows []float32, names, leaves []uint32, x []float64, threshold float64) int {
	found = found[:Fan*len(leaves)]
	n, done := reachingRowsVector(found, rows, names, leaves, x, threshold)
	if done {
		return n
	}
	for _, k := range leaves {
		leaf := rows[int(k)*Fan*len(x):]
		for i, name := range names[Fan*k:][:Fan] {
			var sum float64
			for c, v := range x {
				sum += v * float64(leaf[Fan*c+i])
			}
			if sum >= threshold {
				found[n] = name
				n++
			}
		}
	}
	return n
}

// SortSlack is the spare capacity that lets [SortDistinct] use whole vectors.
const SortSlack = 32

// fewValues is the length up to which sorting by digits does not pay.
const fewValues = 256

// SortDistinct sets dst to the values in ascending order. They must be distinct and
// below 2³¹, and are overwritten. It may read their spare capacity.
func SortDistinct(dst, values []uint32) {
	dst = dst[:len(values)]
	switch {
	case len(values) > fewValues:
		sortByDigit(dst, values, 0)
		sortByDigit(values, dst, digitBits)
		sortByDigit(dst, values, 2*digitBits)
	case !sortDistinctVector(dst, values):
		copy(dst, values)
		slices.Sort(dst)
	}
}

const digitBits = 11

// sortByDigit is a stable counting sort on the digit that begins at a bit.
func sortByDigit(dst, values []uint32, bit uint) {
	const base = 1 << digitBits
	var starts [base]uint32
	bit %= 32
	for _, v := range values {
		starts[v>>bit%base]++
	}
	var total uint32
	for digit, count := range &starts {
		starts[digit], total = total, total+count
	}
	for _, v := range values {
		at := &starts[v>>bit%base]
		dst[*at] = v
		*at++
	}
}
