//go:build !linux

package engine

// allocate returns storage for a block.
func allocate(count int) []float64 { return make([]float64, count) }
