package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachRow runs f on every tier with rows of every small length, and one that takes several
// assembly calls. The values are multiples of 1/8 below 16, so that no sum is rounded.
func eachRow(t *testing.T, f func(t *testing.T, x []float64)) {
	t.Helper()
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := range 70 {
			x := make([]float64, n+n/69*140_000)
			for k := range x {
				x[k] = float64(rng.IntN(255)-127) / 8
			}
			f(t, x)
		}
	})
}

func TestWidenAndNarrow(t *testing.T) {
	eachRow(t, func(t *testing.T, x []float64) {
		const factor = math.Pi
		narrow, wide := slices.Repeat([]float32{99}, len(x)+1), slices.Repeat([]float64{99}, len(x)+1)
		Narrow(narrow, x, factor)
		Widen(wide, narrow[:len(x)])
		for k, v := range x {
			if want := float32(v * factor); narrow[k] != want || wide[k] != float64(want) {
				t.Fatalf("value %d of %d is %v and %v, want %v", k, len(x), narrow[k], wide[k], want)
			}
		}
		if narrow[len(x)] != 99 || wide[len(x)] != 99 {
			t.Fatalf("wrote past %d values", len(x))
		}
	})
}

func TestHadamard(t *testing.T) {
	signs := [4][4]float64{{1, 1, 1, 1}, {1, -1, 1, -1}, {1, 1, -1, -1}, {1, -1, -1, 1}}
	eachRow(t, func(t *testing.T, x []float64) {
		want, n := slices.Clone(x), len(x)/4
		for k := range 4 * n {
			want[k] = 0
			for i, sign := range signs[k/n] {
				want[k] += sign * x[i*n+k%n] / 2
			}
		}
		if Hadamard(x); !slices.Equal(x, want) {
			t.Fatalf("wrong for %d values", len(x))
		}
	})
}

func TestExtentAndUnorderedDot(t *testing.T) {
	eachRow(t, func(t *testing.T, x []float64) {
		var largest, squares, dot float64
		u, v := make([]float32, len(x)), make([]float32, len(x))
		for k := range x {
			u[k], v[k] = float32(x[k]), float32(x[k/2])
			largest, squares, dot = max(largest, math.Abs(x[k])), squares+x[k]*x[k], dot+x[k]*x[k/2]
		}
		if l, s := Extent(x); l != largest || s != squares {
			t.Errorf("%d values: extent %v and %v, want %v and %v", len(x), l, s, largest, squares)
		}
		if got := UnorderedDot(u, v); got != dot {
			t.Errorf("%d values: dot product %v, want %v", len(x), got, dot)
		}
	})
}

func TestQuantize(t *testing.T) {
	eachRow(t, func(t *testing.T, x []float64) {
		checkQuantize[int8](t, x, 7)
		checkQuantize[int16](t, x, 2049)
	})
}

func checkQuantize[Code int8 | int16](t *testing.T, x []float64, factor float64) {
	t.Helper()
	codes, squares := slices.Repeat([]Code{99}, len(x)+1), 0.0
	got := Quantize(codes, x, factor)
	for k, v := range x {
		want := math.RoundToEven(v * factor)
		if squares += (v*factor - want) * (v*factor - want); float64(codes[k]) != want {
			t.Fatalf("code %d of %d is %d, want %v", k, len(x), codes[k], want)
		}
	}
	if got != math.Sqrt(squares) || codes[len(x)] != 99 {
		t.Fatalf("%d values: an error of %v for %v, or a write past the end", len(x), got, math.Sqrt(squares))
	}
}
