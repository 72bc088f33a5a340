package linalg

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
)

// epsilon is the spacing of float64 values at 1.
const epsilon = 0x1p-52

// ErrNotFinite reports that an operator overflowed or produced a NaN.
var ErrNotFinite = errors.New("a matrix product is not finite: scale the weights down")

// eigenSym decomposes the symmetric matrix in the upper triangle of a. Values
// ascend.
func eigenSym(ctx context.Context, a mat.Matrix) ([]float64, *mat.Dense, error) {
	n, _ := a.Dims()
	sym := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			v := a.At(i, j)
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return nil, nil, ErrNotFinite
			}
			sym.SetSym(i, j, v)
		}
	}

	// A large decomposition takes minutes and cannot be interrupted, so a
	// cancelled caller leaves it behind.
	var eigen mat.EigenSym
	done := make(chan bool, 1)
	go func() { done <- eigen.Factorize(sym, true) }()
	select {
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	case ok := <-done:
		if !ok {
			return nil, nil, errors.New("the projected eigenproblem did not converge")
		}
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil), &vectors, nil
}

// view returns rows i to k and columns j to l of m, sharing its storage.
func view(m *mat.Dense, i, k, j, l int) *mat.Dense {
	v, _ := m.Slice(i, k, j, l).(*mat.Dense)
	return v
}

func times(a, b mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Mul(a, b)
	return &m
}

func identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// pickColumns returns the listed columns of m.
func pickColumns(m *mat.Dense, columns []int) *mat.Dense {
	rows, _ := m.Dims()
	picked := mat.NewDense(rows, len(columns), nil)
	for i := range rows {
		from, to := m.RawRowView(i), picked.RawRowView(i)
		for j, column := range columns {
			to[j] = from[column]
		}
	}
	return picked
}
