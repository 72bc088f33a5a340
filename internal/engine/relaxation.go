package engine

import (
	"math"

	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/random"
)

// These row operations solve the semidefinite relaxation and round it.

// tinyMetric keeps the preconditioner of an empty row finite.
const tinyMetric = 0x1p-960

func move(r *rowSlice) {
	blocks := len(r.left) / 3
	point, step, change := r.left[:blocks], r.left[blocks:], r.left[2*blocks:]
	gradient, ease := r.right, r.right[blocks].data
	scale := r.scratch(r.count)
	clear(scale)
	for i, y := range point {
		next := change[i].data
		kernel.Propose(next, y.data, step[i].data, gradient[i].data, ease, r.floats[0], r.floats[1], r.floats[2])
		kernel.RowDots(scale, next, next, y.width)
	}
	kernel.InverseRoots(scale)
	for i, y := range point {
		kernel.Arrive(y.data, step[i].data, change[i].data, scale, r.floats[3])
	}
}

// secant gives the kernel's sums, then the sum of the multipliers and of their changes.
func secant(r *rowSlice) {
	blocks := len(r.right) / 2
	gradient, change, own, ease := r.left, r.left[blocks:], r.left[2*blocks].data, r.left[2*blocks+1].data
	point, step, weights := r.right[:blocks], r.right[blocks:], r.right[2*blocks].data
	factor, share := r.floats[0], r.floats[1]
	dots := r.scratch(r.count)
	clear(dots)
	for i, y := range point {
		kernel.RowDots(dots, y.data, change[i].data, y.width)
	}
	var sum, gain float64
	for i, dot := range dots {
		y := float64(factor * dot)
		sum, gain, own[i] = sum+y, gain+(y-own[i]), y
		ease[i] = 1 / (math.FMA(share, weights[i], math.Abs(y)) + tinyMetric)
	}
	r.sums[kernel.SecantSums] += sum
	r.sums[kernel.SecantSums+1] += gain
	for i, y := range point {
		kernel.Secant((*[kernel.SecantSums]float64)(r.sums), change[i].data, gradient[i].data, y.data, step[i].data, own, ease, -factor)
	}
}

func sign(r *rowSlice) {
	dst := r.left[0].data
	for i, v := range r.right[0].data {
		if dst[i] = math.Copysign(1, v); v == 0 {
			dst[i] = r.floats[0]
		}
	}
}

// flip takes the coins of a row from the bytes of one random word.
func flip(r *rowSlice) {
	x, field, level := r.left[0], r.right[0].data, r.right[1].data
	seed, purpose := r.ints[0], random.Rounding.Nth(r.ints[1])
	var odds [kernel.Width]uint64
	for j, rate := range r.floats {
		odds[j] = uint64(math.Ceil(256 * rate))
	}
	for i := range r.count {
		stream := random.New(seed, purpose, uint64(r.first+i))
		coins := stream.Uint64()
		row, pull := x.data[i*x.width:][:x.width], field[i*x.width:][:x.width]
		for j, v := range row {
			// A branch on the coin would be mispredicted, so it becomes a sign bit.
			heads := (coins&0xff - odds[j]) & (1 << 63)
			free := ^math.Float64bits(math.FMA(v, pull[j], -level[i]))
			row[j] = math.Float64frombits(math.Float64bits(v) ^ heads&free)
			coins >>= 8
		}
	}
}
