//go:build !amd64 || noasm

package kernel

func gatherDotsVector(_, _, _ []float32, _ []uint16) int { return 0 }

func gatherSumVector(_, _ []float32, _ []uint16, _ []float32) bool { return false }
