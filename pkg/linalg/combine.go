package linalg

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/small"
)

// OpMul is [Space.Mul].
type OpMul struct {
	Dst, X Tall
	M      []float64
}

// Mul sets dst = x·m. dst may share blocks with x.
func (s *Space) Mul(dst, x Tall, m mat.Matrix) {
	s.push(&OpMul{dst, x, tile(x, dst, 1, m)})
}

// OpMulAdd is [Space.MulAdd].
type OpMulAdd struct {
	Dst, X Tall
	M      Small
}

// MulAdd adds a·x·m to dst.
func (s *Space) MulAdd(dst Tall, a float64, x Tall, m mat.Matrix) {
	s.push(&OpMulAdd{dst, x, Small{Values: tile(x, dst, a, m)}})
}

// MulAddFrom adds a·x·m to dst, where m is the Gram matrix of blocks as wide as x's
// and dst's.
func (s *Space) MulAddFrom(dst Tall, a float64, x Tall, m *Pending) {
	s.push(&OpMulAdd{dst, x, s.times(a, m)})
}

// OpResiduals is [Space.ResidualsFrom].
type OpResiduals struct {
	W, X  Block
	Forms Small
}

// ResidualsFrom subtracts from each column of w the multiple of x's that is its
// [Quotient]. forms is xᵀ[x w].
func (s *Space) ResidualsFrom(w, x Block, forms *Pending) {
	s.push(&OpResiduals{w, x, s.times(1, forms)})
}

// Quotient returns xᵀw/xᵀx and xᵀx for column j, from the tiles of xᵀ[x w] for two
// blocks of a width. A zero column counts as having length 1.
func Quotient(forms []float64, width, j int) (quotient, square float64) {
	square = cmp.Or(forms[j*width+j], 1)
	return forms[(width+j)*width+j] / square, square
}

// Select moves the listed columns of x into a new matrix, which may reuse x's
// blocks. x must not be used afterwards.
func (s *Space) Select(x Tall, columns []int) Tall {
	pick := mat.NewDense(x.Columns(), len(columns), nil)
	for j, column := range columns {
		pick.Set(column, j, 1)
	}
	return s.Replace(x, pick, BlockWidth)
}

// Widen moves x into full blocks and at most one narrow one. x must not be used afterwards.
func (s *Space) Widen(x Tall) Tall {
	if !slices.ContainsFunc(x[:len(x)-1], func(b Block) bool { return b.Width < BlockWidth }) {
		return x
	}
	return s.Replace(x, small.Identity(x.Columns()), BlockWidth)
}

// Replace returns x·m in blocks of a width. It reuses those of x that fit, and frees
// the rest.
func (s *Space) Replace(x Tall, m mat.Matrix, width int) Tall {
	_, columns := m.Dims()
	var dst, unused Tall
	for _, b := range x {
		if b.Width == width && columns >= width {
			dst = append(dst, b)
			columns -= width
		} else {
			unused = append(unused, b)
		}
	}
	dst = append(dst, s.newBlocks(columns, width)...)
	s.Mul(dst, x, m)
	s.Free(unused...)
	return dst
}

// tile lays out a·m as an Op expects it.
func tile(rows, columns Tall, a float64, m mat.Matrix) []float64 {
	r, c := m.Dims()
	if r != rows.Columns() || c != columns.Columns() {
		panic(mat.ErrShape)
	}
	tiles := make([]float64, r*c)
	eachTiled(rows, columns, func(at, i, j int) { tiles[at] = a * m.At(i, j) })
	return tiles
}

// eachTiled visits the entries (i, j) of a small matrix in tile order.
func eachTiled(rows, columns Tall, visit func(at, i, j int)) {
	at, top := 0, 0
	for _, r := range rows {
		left := 0
		for _, c := range columns {
			for i := range r.Width {
				for j := range c.Width {
					visit(at, top+i, left+j)
					at++
				}
			}
			left += c.Width
		}
		top += r.Width
	}
}
