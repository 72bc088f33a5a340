package kernel

// MaxFineNorm bounds the Euclidean norm of a row of fine codes, which are
// coordinates quantized to 16 bits. Its square is below 2³¹, so by Cauchy–Schwarz
// a dot product, and every part of one, fits in 32 bits.
const MaxFineNorm = 46_340

// Pair names row A of a left operand and row B of a right one.
type Pair struct{ A, B uint16 }

// FineLen returns the number of fine codes in a row of dim coordinates, which is
// padded with zeros to whole cache lines.
func FineLen(dim int) int { return (dim + 31) &^ 31 }

// FineDots sets dots[i] to the dot product of the rows of fine codes that pairs[i]
// names. The caller guarantees that they lie inside left and right.
func FineDots(dots []int32, left, right []int16, dim int, pairs []Pair) {
	dots, n := dots[:len(pairs)], FineLen(dim)
	if fineDotsVector(dots, left, right, n, pairs) {
		return
	}
	for i, p := range pairs {
		var sum int32
		y := right[int(p.B)*n:][:dim]
		for k, v := range left[int(p.A)*n:][:dim] {
			sum += int32(v) * int32(y[k])
		}
		dots[i] = sum
	}
}
