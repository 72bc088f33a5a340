//go:build !amd64 || noasm

package kernel

func widenVector([]float64, []float32) int { return 0 }

func narrowVector([]float32, []float64, float64) int { return 0 }

func hadamardVector([]float64) int { return 0 }

func extentVector([]float64) (int, float64, float64) { return 0, 0, 0 }

func quantizeVector[Code int8 | int16]([]Code, []float64, float64) (int, float64) { return 0, 0 }

func unorderedDotVector(_, _ []float32) (int, float64) { return 0, 0 }
