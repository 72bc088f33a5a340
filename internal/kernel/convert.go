package kernel

import "math"

// These routines take rows between float32, float64 and codes. The order of their sums
// depends on the tier, so a sum may serve only in a bound that allows for any order.

// Widen sets the start of dst to src.
func Widen(dst []float64, src []float32) {
	dst = dst[:len(src)]
	for k := widenVector(dst, src); k < len(src); k++ {
		dst[k] = float64(src[k])
	}
}

// Narrow sets the start of dst to factor·src, rounded to float64 and then to float32.
func Narrow(dst []float32, src []float64, factor float64) {
	dst = dst[:len(src)]
	for k := narrowVector(dst, src, factor); k < len(src); k++ {
		dst[k] = float32(src[k] * factor)
	}
}

// Hadamard multiplies the four quarters of x by the orthogonal Hadamard matrix.
func Hadamard(x []float64) {
	n := len(x) / 4
	a, b, c, d := x[:n], x[n:][:n], x[2*n:][:n], x[3*n:][:n]
	for k := hadamardVector(x); k < n; k++ {
		p, q, r, s := a[k]+b[k], a[k]-b[k], c[k]+d[k], c[k]-d[k]
		a[k], b[k], c[k], d[k] = (p+r)/2, (q+s)/2, (p-r)/2, (q-s)/2
	}
}

// Extent returns the largest magnitude in x, which must be finite, and its square norm.
func Extent(x []float64) (largest, squares float64) {
	done, largest, squares := extentVector(x)
	top := math.Float64bits(largest) << 1 // magnitudes are ordered as their bits are
	for _, v := range x[done:] {
		top, squares = max(top, math.Float64bits(v)<<1), squares+v*v
	}
	return math.Float64frombits(top >> 1), squares
}

// Quantize rounds factor·x to the nearest integers, which must fit the codes, and returns
// the norm of the error.
func Quantize[Code int8 | int16](codes []Code, x []float64, factor float64) float64 {
	const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	codes = codes[:len(x)]
	done, squares := quantizeVector(codes, x, factor)
	for k := done; k < len(x); k++ {
		exact := float64(x[k] * factor)
		shifted := exact + rounder
		codes[k] = Code(math.Float64bits(shifted))
		e := exact - (shifted - rounder)
		squares += e * e
	}
	return math.Sqrt(squares)
}

// UnorderedDot returns the sum in float64 of the exact products of x and y.
func UnorderedDot(x, y []float32) float64 {
	y = y[:len(x)]
	k, s0 := unorderedDotVector(x, y)
	var s1, s2, s3 float64
	for ; k+4 <= len(x); k += 4 {
		u, v := (*[4]float32)(x[k:]), (*[4]float32)(y[k:])
		s0, s1 = s0+float64(u[0])*float64(v[0]), s1+float64(u[1])*float64(v[1])
		s2, s3 = s2+float64(u[2])*float64(v[2]), s3+float64(u[3])*float64(v[3])
	}
	for ; k < len(x); k++ {
		s0 += float64(x[k]) * float64(y[k])
	}
	return s0 + s1 + (s2 + s3)
}
