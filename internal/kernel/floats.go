package kernel

// halfGroup is the number of float32 values in a cache line.
const halfGroup = Group / 2

// PackFloats copies the rows named by order into dst, of Group·dim values, as
// the right operand of [FilterFloats]: each half of the group is transposed.
func PackFloats(dst, rows []float32, dim int, order *[Group]uint16) {
	for i, row := range order {
		to := dst[i/halfGroup*halfGroup*dim+i%halfGroup:]
		for k, v := range rows[int(row)*dim:][:dim] {
			to[k*halfGroup] = v
		}
	}
}

// FilterFloats meets the rows of left named by order with a packed right group.
// It sets a pair's bit exactly when its float32 dot product, summed in coordinate
// order, is at least cut. The caller guarantees that the rows lie inside left.
func FilterFloats(mask *Mask, left []float32, order *[Group]uint16, right []float32, dim int, cut float32) {
	right = right[:Group*dim]
	if filterFloatsVector(mask, left, order, right, dim, cut) {
		return
	}
	*mask = Mask{}
	for i, row := range order {
		for k := 0; k < Group; k += 4 {
			var s0, s1, s2, s3 float32
			columns := right[k/halfGroup*halfGroup*dim+k%halfGroup:]
			for c, v := range left[int(row)*dim:][:dim] {
				w := (*[4]float32)(columns[c*halfGroup:])
				s0, s1 = s0+float32(v*w[0]), s1+float32(v*w[1])
				s2, s3 = s2+float32(v*w[2]), s3+float32(v*w[3])
			}
			for t, s := range [4]float32{s0, s1, s2, s3} {
				if s >= cut {
					mask[i/2] |= 1 << (i%2*Group + k + t)
				}
			}
		}
	}
}
