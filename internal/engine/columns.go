package engine

import (
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// manyColumns reports whether blocks are single columns, and enough to fill a wide one.
func manyColumns(blocks []matrix) bool {
	return len(blocks) >= kernel.Width && columns(blocks) == len(blocks)
}

// mulColumns is [mul] between many single columns. It lays them side by side in wide
// blocks, whose kernel does several times as much for each load and each call. Every
// sum keeps its order.
func mulColumns(r *rowSlice) {
	const width = kernel.Width
	size, count := r.count*width, len(r.left)
	scratch := r.scratch(size * (1 + (count+width-1)/width))
	clear(scratch)
	packed, products, factors := scratch[:size], scratch[size:], r.floats
	for group := range slices.Chunk(r.right, width) {
		if len(group) < width {
			clear(packed)
		}
		for k, x := range group {
			for i, v := range x.data {
				packed[i*width+k] = v
			}
		}
		for first := 0; first < count; first += width {
			var tile [width * width]float64
			for k := range group {
				copy(tile[k*width:][:width], factors[k*count+first:(k+1)*count])
			}
			kernel.Update(products[first*r.count:][:size], width, packed, width, tile[:])
		}
		factors = factors[len(group)*count:]
	}
	for j, y := range r.left {
		column := products[j/width*size+j%width:]
		for i := range y.data {
			y.data[i] = column[i*width]
		}
	}
}
