//go:build !noasm

package kernel

// valuesPerCall bounds the values of one call of a conversion's assembly.
const valuesPerCall = 1 << 16

// inEights covers as many of n values as it can with vectors of eight, passing the first
// value and the number of vectors of each piece, and returns how many it covered.
func inEights(n int, piece func(first, vectors int)) int {
	if !useAVX512() {
		return 0
	}
	n &^= 7
	for done := 0; done < n; done += valuesPerCall {
		piece(done, min(valuesPerCall, n-done)/8)
	}
	return n
}

func widenVector(dst []float64, src []float32) int {
	return inEights(len(src), func(k, vectors int) { widen512(&dst[k], &src[k], vectors) })
}

func narrowVector(dst []float32, src []float64, factor float64) int {
	return inEights(len(src), func(k, vectors int) { narrow512(&dst[k], &src[k], vectors, factor) })
}

// hadamardVector returns how much of each quarter it covered.
func hadamardVector(x []float64) int {
	n := len(x) / 4
	return inEights(2*n, func(k, rounds int) { hadamard512(&x[k/2], 8*n, rounds, 0.5) }) / 2
}

func extentVector(x []float64) (done int, largest, squares float64) {
	done = inEights(len(x), func(k, vectors int) {
		top, sum := extent512(&x[k], vectors)
		largest, squares = max(largest, top), squares+sum
	})
	return done, largest, squares
}

func quantizeVector[Code int8 | int16](codes []Code, x []float64, factor float64) (done int, squares float64) {
	done = inEights(len(x), func(k, vectors int) {
		switch to := any(&codes[k]).(type) {
		case *int8:
			squares += quantizeBytes512(to, &x[k], vectors, factor)
		case *int16:
			squares += quantizeWords512(to, &x[k], vectors, factor)
		}
	})
	return done, squares
}

func unorderedDotVector(x, y []float32) (done int, sum float64) {
	done = inEights(len(x), func(k, vectors int) { sum += unorderedDot512(&x[k], &y[k], vectors) })
	return done, sum
}
