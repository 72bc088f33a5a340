package engine

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/random"
	"github.com/geospec/geospec/pkg/linalg"
)

// rowOp performs an operation on a slice of rows. The methods of [linalg.Space]
// define them.
type rowOp func(*rowSlice) error

var rowOps = map[linalg.Kind]rowOp{
	linalg.OpNew:           infallible(zero),
	linalg.OpRandom:        infallible(fillRandom),
	linalg.OpUnit:          infallible(fillUnit),
	linalg.OpLatent:        fillLatent,
	linalg.OpLabels:        fillLabels,
	linalg.OpDiagonal:      infallible(fillDiagonal),
	linalg.OpIndicators:    infallible(fillIndicators),
	linalg.OpAddToRows:     infallible(addToRows),
	linalg.OpAxpby:         infallible(axpby),
	linalg.OpScaleRows:     infallible(scaleRows),
	linalg.OpAddScaledRows: infallible(addScaledRows),
	linalg.OpAddRowDots:    infallible(addRowDots),
	linalg.OpInverseSqrt:   infallible(inverseSqrt),
	linalg.OpMul:           infallible(mul),
	linalg.OpMulAdd:        infallible(mulAdd),
	linalg.OpResiduals:     infallible(residuals),
	linalg.OpMagnitudes:    infallible(fillMagnitudes),
	linalg.OpSign:          infallible(sign),
	linalg.OpFlip:          infallible(flip),
	linalg.OpMove:          infallible(move),
	linalg.OpSecant:        infallible(secant),
	linalg.OpDot:           infallible(dot),
	linalg.OpGram:          infallible(gram),
	linalg.OpColumnSums:    infallible(columnSums),
	linalg.OpColumnPeak:    infallible(columnPeak),
	linalg.OpFirstAbove:    infallible(firstAbove),
}

func infallible(op func(*rowSlice)) rowOp {
	return func(r *rowSlice) error {
		op(r)
		return nil
	}
}

func zero(r *rowSlice) {
	for _, m := range r.left {
		clear(m.data)
	}
}

func fillRandom(r *rowSlice) {
	dst, seed, purpose := r.left[0], r.ints[0], random.Start.Nth(r.ints[1])
	for i := range r.count {
		stream := random.New(seed, purpose, uint64(r.first+i))
		for j := range dst.width {
			dst.data[i*dst.width+j] = stream.Normal()
		}
	}
}

func fillUnit(r *rowSlice) {
	zero(r)
	column := 0
	for _, m := range r.left {
		for j := range m.width {
			if i := column + j - r.first; i >= 0 && i < r.count {
				m.data[i*m.width+j] = 1
			}
		}
		column += m.width
	}
}

func fillLatent(r *rowSlice) error {
	vectors, dim := r.engine.vectors, columns(r.left)
	if vectors == nil || vectors.Dim() != dim {
		return errors.New("the graph was not built from vectors of this dimension")
	}
	rows := make([]float32, r.count*dim)
	if err := vectors.Fill(r.ctx, rows, r.first); err != nil {
		return err
	}
	column := 0
	for _, m := range r.left {
		for i := range r.count {
			for j := range m.width {
				m.data[i*m.width+j] = float64(rows[i*dim+column+j])
			}
		}
		column += m.width
	}
	return nil
}

func fillLabels(r *rowSlice) error {
	if r.engine.Labels == nil {
		return errors.New("the graph has no true labels")
	}
	labels := make([]float32, r.count)
	err := r.engine.Labels.Fill(r.ctx, labels, r.first)
	for i, label := range labels {
		r.left[0].data[i] = float64(cmp.Compare(label, 0))
	}
	return err
}

func fillDiagonal(r *rowSlice) {
	r.shard.rows.Diagonal(r.left[0].data, r.first)
}

func fillMagnitudes(r *rowSlice) {
	r.shard.rows.Magnitudes(r.left[0].data, r.first)
}

// lines splits a block's values into whole cache lines and the rest. There are no
// lines unless each holds whole rows.
func lines(m matrix) (whole, rest []float64) {
	if kernel.Width%m.width != 0 {
		return nil, m.data
	}
	end := len(m.data) / kernel.Width * kernel.Width
	return m.data[:end], m.data[end:]
}

func addToRows(r *rowSlice) {
	var line [kernel.Width]float64
	for j := range line {
		line[j] = r.floats[j%len(r.floats)]
	}
	whole, data := lines(r.left[0])
	kernel.Update(whole, kernel.Width, ones[:len(whole)/kernel.Width], 1, line[:])
	for ; len(data) > 0; data = data[len(r.floats):] {
		for j, v := range r.floats {
			data[j] += v
		}
	}
}

func axpby(r *rowSlice) {
	kernel.Axpby(r.left[0].data, r.floats[0], r.right[0].data, r.floats[1], r.right[1].data)
}

func scaleRows(r *rowSlice) {
	kernel.ScaleRows(r.left[0].data, r.right[1].data, r.left[0].width, r.right[0].data)
}

func addScaledRows(r *rowSlice) {
	kernel.AddScaledRows(r.left[0].data, r.right[1].data, r.left[0].width, r.right[0].data)
}

func addRowDots(r *rowSlice) {
	kernel.RowDots(r.left[0].data, r.right[0].data, r.right[1].data, r.right[0].width)
}

func inverseSqrt(r *rowSlice) {
	for i, v := range r.right[0].data {
		if v += r.floats[0]; v > 0 {
			r.left[0].data[i] = 1 / math.Sqrt(v)
		} else {
			r.left[0].data[i] = 0
		}
	}
}

// mul goes through scratch space, since the destination may be a source.
func mul(r *rowSlice) {
	scratch := r.scratch(r.count * columns(r.left))
	if width := sharedWidth(r.left); width > 0 && width < kernel.Width && width == sharedWidth(r.right) {
		r.sources = r.sources[:0]
		for _, m := range r.right {
			r.sources = append(r.sources, m.data)
		}
		if len(r.left) == 1 {
			kernel.Combine(r.left[0].data, r.sources, width, r.floats)
			return
		}
		kernel.Combine(scratch, r.sources, width, r.floats)
	} else {
		clear(scratch)
		products, rest := make([]matrix, len(r.left)), scratch
		for i, m := range r.left {
			products[i], rest = matrix{rest[:len(m.data)], m.width}, rest[len(m.data):]
		}
		accumulate(products, r.right, r.floats)
	}
	for _, m := range r.left {
		scratch = scratch[copy(m.data, scratch):]
	}
}

// sharedWidth returns the width that all the blocks have, or 0.
func sharedWidth(blocks []matrix) int {
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(m matrix) bool { return m.width != blocks[0].width }) {
		return 0
	}
	return blocks[0].width
}

func mulAdd(r *rowSlice) { accumulate(r.left, r.right, r.floats) }

func residuals(r *rowSlice) {
	var tile [kernel.Width * kernel.Width]float64
	width := r.left[0].width
	for j := range width {
		tile[j*width+j], _ = linalg.Quotient(r.floats, width, j)
	}
	floats.Scale(-1, tile[:])
	accumulate(r.left, r.right, tile[:])
}

func accumulate(dst, src []matrix, tiles []float64) {
	for _, x := range src {
		for _, y := range dst {
			size := x.width * y.width
			kernel.Update(y.data, y.width, x.data, x.width, tiles[:size])
			tiles = tiles[size:]
		}
	}
}

func gram(r *rowSlice) {
	tiles := r.sums
	for _, x := range r.left {
		for _, y := range r.right {
			size := x.width * y.width
			kernel.Gram(tiles[:size], x.data, x.width, y.data, y.width)
			tiles = tiles[size:]
		}
	}
}

func dot(r *rowSlice) {
	for i, x := range r.left {
		kernel.Gram(r.sums, x.data, 1, r.right[i].data, 1)
	}
}

var ones = func() (column [sliceRows]float64) {
	for i := range column {
		column[i] = 1
	}
	return column
}()

func columnSums(r *rowSlice) {
	var line [kernel.Width]float64
	width := r.left[0].width
	whole, rest := lines(r.left[0])
	kernel.Gram(line[:], ones[:len(whole)/kernel.Width], 1, whole, kernel.Width)
	for j, sum := range line {
		r.sums[j%width] += sum
	}
	kernel.Gram(r.sums, ones[:len(rest)/width], 1, rest, width)
}

func columnPeak(r *rowSlice) {
	for data := r.left[0].data; len(data) > 0; data = data[len(r.sums):] {
		for j, peak := range r.sums {
			if v := math.Abs(data[j]); v > peak || math.IsNaN(v) {
				r.sums[j] = v
			}
		}
	}
}

func firstAbove(r *rowSlice) {
	x := r.left[0]
	for i := range r.count {
		for j, level := range r.floats {
			if v := x.data[i*x.width+j]; math.Abs(v) >= level {
				r.sums[j] = max(r.sums[j], linalg.FirstAboveKey(r.engine.Rows(), r.first+i, v))
			}
		}
	}
}
