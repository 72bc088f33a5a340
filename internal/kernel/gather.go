package kernel

//go:generate go run -C gen ./gather -out ../gather_avx2_amd64.s -stubs ../gather_avx2_amd64.go -pkg kernel

// The routines here work on the rows of a float32 matrix x that cols lists. They
// round each product before adding it, since Go has no fused multiply-add in
// float32. The caller guarantees that the rows lie inside x, and keeps cols short
// enough for one call of assembly.

// GatherLanes divides the length of every row.
const GatherLanes = 8

// GatherDots sets dots[e] to the dot product of own and row cols[e] of x.
//
// Coordinate k goes to the sum p[k mod 8], in order, and the result is
// ((p0+p1)+(p2+p3)) + ((p4+p5)+(p6+p7)).
func GatherDots(dots, own, x []float32, cols []uint16) {
	dots = dots[:len(cols)]
	for e := gatherDotsVector(dots, own, x, cols); e < len(cols); e++ {
		dots[e] = LaneDot(own, x[int(cols[e])*len(own):])
	}
}

// LaneDot returns the dot product of a and the start of b, as [GatherDots] sums it.
func LaneDot(a, b []float32) float32 {
	if dot, done := laneDotVector(a, b[:len(a)]); done {
		return dot
	}
	var p0, p1, p2, p3, p4, p5, p6, p7 float32
	for k := 0; k < len(a); k += GatherLanes {
		u, v := (*[GatherLanes]float32)(a[k:]), (*[GatherLanes]float32)(b[k:])
		p0, p1, p2, p3 = p0+float32(u[0]*v[0]), p1+float32(u[1]*v[1]), p2+float32(u[2]*v[2]), p3+float32(u[3]*v[3])
		p4, p5, p6, p7 = p4+float32(u[4]*v[4]), p5+float32(u[5]*v[5]), p6+float32(u[6]*v[6]), p7+float32(u[7]*v[7])
	}
	return ((p0 + p1) + (p2 + p3)) + ((p4 + p5) + (p6 + p7))
}

// GatherSum adds weights[e] times row cols[e] of x to sum, for each e in order.
func GatherSum(sum, x []float32, cols []uint16, weights []float32) {
	weights = weights[:len(cols)]
	if gatherSumVector(sum, x, cols, weights) {
		return
	}
	for e, col := range cols {
		for k, v := range x[int(col)*len(sum):][:len(sum)] {
			sum[k] += float32(weights[e] * v)
		}
	}
}
