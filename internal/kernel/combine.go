package kernel

// Combine multiplies blocks side by side by a small matrix. All have one width and one size,
// and dst holds the resulting blocks back to back. tiles has a width×width tile for each source
// and, within that, for each result. A single result may be one of the sources.
//
// Each entry is one FMA chain from zero along its row of the sources, as [Update] would give.
func Combine(dst []float64, sources [][]float64, width int, tiles []float64) {
	size, tile := len(sources[0]), width*width
	results := len(dst) / size
	tiles = tiles[:len(sources)*results*tile]
	for _, x := range sources {
		_ = x[size-1]
	}
	for at := combineVector(dst, sources, width, tiles); at < size; at += width {
		for r := range results {
			var sums [Width]float64
			for s, x := range sources {
				addCombination(sums[:width], x[at:], 1, tiles[(s*results+r)*tile:][:tile])
			}
			copy(dst[r*size+at:], sums[:width])
		}
	}
}
