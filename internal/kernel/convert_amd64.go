//go:build !noasm

package kernel

// valuesPerCall bounds the values of one call of a conversion's assembly.
const valuesPerCall = 1 << 16

// inEights covers as many of n values as it can with vectors of eight, passing the first
// value and the number of vectors of each piece, and returns how many it covered.
func inEights(n int, piece func(first, vectors int)) int {
	if !useAVX2() {
		return 0
	}
	n &^= 7
	for done := 0; done < n; done += valuesPerCall {
		piece(done, min(valuesPerCall, n-done)/8)
	}
	return n
}

func widenVector(dst []float64, src []float32) int {
	return inEights(len(src), func(k, vectors int) {
		if useAVX512() {
			widen512(&dst[k], &src[k], vectors)
		} else {
			widen(&dst[k], &src[k], vectors)
		}
	})
}

func narrowVector(dst []float32, src []float64, factor float64) int {
	return inEights(len(src), func(k, vectors int) {
		if useAVX512() {
			narrow512(&dst[k], &src[k], vectors, factor)
		} else {
			narrow(&dst[k], &src[k], vectors, factor)
		}
	})
}

// hadamardVector returns how much of each quarter it covered.
func hadamardVector(x []float64) int {
	n := len(x) / 4
	return inEights(2*n, func(k, rounds int) { hadamard(&x[k/2], 8*n, rounds, 0.5) }) / 2
}

func extentVector(x []float64) (done int, largest, squares float64) {
	done = inEights(len(x), func(k, vectors int) {
		var top, sum float64
		if useAVX512() {
			top, sum = extent512(&x[k], vectors)
		} else {
			top, sum = extent(&x[k], vectors)
		}
		largest, squares = max(largest, top), squares+sum
	})
	return done, largest, squares
}

func quantizeVector[Code int8 | int16](codes []Code, x []float64, factor float64) (done int, squares float64) {
	done = inEights(len(x), func(k, vectors int) {
		switch to := any(&codes[k]).(type) {
		case *int8:
			if useAVX512() {
				squares += quantizeBytes512(to, &x[k], vectors, factor)
			} else {
				squares += quantizeBytes(to, &x[k], vectors, factor)
			}
		case *int16:
			if useAVX512() {
				squares += quantizeWords512(to, &x[k], vectors, factor)
			} else {
				squares += quantizeWords(to, &x[k], vectors, factor)
			}
		}
	})
	return done, squares
}

func unorderedDotVector(x, y []float32) (done int, sum float64) {
	done = inEights(len(x), func(k, vectors int) {
		if useAVX512() {
			sum += unorderedDot512(&x[k], &y[k], vectors)
		} else {
			sum += unorderedDot(&x[k], &y[k], vectors)
		}
	})
	return done, sum
}
