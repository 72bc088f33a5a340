package enginetest

import (
	"math/rand/v2"
	"slices"
)

// Ring returns a cycle.
func Ring(n int) Matrix {
	m := make(Matrix, n)
	for i := range n {
		m.Set(i, (i+1)%n, 1)
	}
	return m
}

// Star returns a star with its hub at vertex 0.
func Star(n int) Matrix {
	m := make(Matrix, n)
	for i := 1; i < n; i++ {
		m.Set(0, i, 1)
	}
	return m
}

// Diagonal returns a diagonal matrix.
func Diagonal(n int, value func(i int) float64) Matrix {
	m := make(Matrix, n)
	for i := range n {
		if v := value(i); v != 0 {
			m.Set(i, i, v)
		}
	}
	return m
}

// Scattered returns random entries, about so many to a row.
func Scattered(n, degree int, seed uint64, weight func(*rand.Rand) float64) Matrix {
	m, r := make(Matrix, n), rand.New(rand.NewPCG(seed, 0))
	for range n * degree / 2 {
		m.Set(r.IntN(n), r.IntN(n), weight(r))
	}
	return m
}

// Unweighted returns 1, as a weight for [Scattered].
func Unweighted(*rand.Rand) float64 { return 1 }

// Beside returns the matrices as the components of one.
func Beside(parts ...Matrix) Matrix {
	var m Matrix
	for _, part := range parts {
		first := len(m)
		m = append(m, make(Matrix, len(part))...)
		for i, row := range part {
			for j, w := range row {
				m.Set(first+i, first+j, w)
			}
		}
	}
	return m
}

// Copies returns so many copies side by side.
func Copies(part Matrix, count int) Matrix { return Beside(slices.Repeat([]Matrix{part}, count)...) }

// LaplacianOf returns D − A.
func LaplacianOf(a Matrix) Matrix {
	m := make(Matrix, len(a))
	for i, row := range a {
		for j, w := range row {
			if i != j {
				m.Set(i, j, -w)
				m.Set(i, i, m[i][i]+w)
			}
		}
	}
	return m
}
