package engine

import (
	"math"

	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/random"
)

// These row operations solve the semidefinite relaxation and round it.

func advance(r *rowSlice) {
	kernel.Advance(r.left[0].data, r.left[1].data, r.left[2].data, r.right[0].data, r.floats[0], r.floats[1])
}

func curvature(r *rowSlice) {
	blocks := len(r.left)
	direction, point, residual, columns := r.right, r.right[blocks:], r.right[2*blocks:], r.right[3*blocks:]
	factors := kernel.RowFactors{
		Along: r.scratch(r.count), Own: columns[0].data, Cross: columns[1].data, Metric: columns[2].data,
	}
	clear(factors.Along)
	for i, h := range r.left {
		kernel.RowDots(factors.Along, h.data, point[i].data, h.width)
	}
	for i, h := range r.left {
		kernel.Curvature((*[4]float64)(r.sums), h.data, direction[i].data, point[i].data, residual[i].data, factors)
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
