//go:build amd64 || arm64 || riscv64 || ppc64le || loong64

// Package raw views slices of numbers as the little-endian bytes that go on the
// wire and into files. It builds only for 64-bit little-endian processors, where
// that view needs no copy.
package raw

import "unsafe"

// Bytes returns the memory of values. T must hold no pointers and no padding.
func Bytes[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// As returns the same memory as values of another type.
func As[T int32 | float32 | float64](words []float64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words)/int(unsafe.Sizeof(T(0))))
}
