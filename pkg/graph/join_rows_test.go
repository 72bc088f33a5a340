package graph

import (
	"math"
	"math/rand/v2"
	"slices"
)

// rowKind draws one row for a test of the join.
type rowKind func(rng *rand.Rand, row []float32)

func (kind rowKind) draw(rng *rand.Rand, n, dim int) []float32 {
	rows := make([]float32, n*dim)
	for row := range slices.Chunk(rows, dim) {
		kind(rng, row)
	}
	return rows
}

// times scales each row by a factor drawn for it, stopping at the largest float32.
func (kind rowKind) times(factor func(*rand.Rand) float64) rowKind {
	return func(rng *rand.Rand, row []float32) {
		kind(rng, row)
		stretchRow(row, factor(rng))
	}
}

func stretchRow(row []float32, factor float64) {
	for k, v := range row {
		row[k] = float32(max(-math.MaxFloat32, min(float64(v)*factor, math.MaxFloat32)))
	}
}

// decades draws a factor between 10^low and 10^high.
func decades(low, high float64) func(*rand.Rand) float64 {
	return func(rng *rand.Rand) float64 { return math.Pow(10, low+(high-low)*rng.Float64()) }
}

func gaussianRow(rng *rand.Rand, row []float32) {
	for k := range row {
		row[k] = float32(rng.NormFloat64() / math.Sqrt(float64(len(row))))
	}
}

func sphereRow(rng *rand.Rand, row []float32) {
	gaussianRow(rng, row)
	stretchRow(row, 1/math.Sqrt(Dot(row, row)))
}

func mixtureRow(rng *rand.Rand, row []float32) {
	gaussianRow(rng, row)
	row[0] += float32(0.1 * float64(2*rng.IntN(2)-1))
}

// clusteredRow is a unit vector near one of 50 fixed centres.
func clusteredRow(rng *rand.Rand, row []float32) {
	centre := make([]float32, len(row))
	gaussianRow(rand.New(rand.NewPCG(rng.Uint64N(50), 0)), centre)
	gaussianRow(rng, row)
	for k, v := range centre {
		row[k] += v
	}
	stretchRow(row, 1/math.Sqrt(Dot(row, row)))
}

func largeMeanRow(rng *rand.Rand, row []float32) {
	gaussianRow(rng, row)
	for k := range row {
		row[k] += 10
	}
}

// signRow has coordinates of one magnitude, and often of one sign. All of its
// rounding errors then point the same way, and its codes have the largest norm.
func signRow(rng *rand.Rand, row []float32) {
	negative := []float64{0, 1, 0.1, 0.5}[rng.IntN(4)]
	size := float32(1 + rng.Float64()/8)
	for k := range row {
		row[k] = size
		if rng.Float64() < negative {
			row[k] = -size
		}
	}
}

// sparseRow has up to three small integers, which gives zero rows, duplicates,
// ties and the largest codes.
func sparseRow(rng *rand.Rand, row []float32) {
	for range rng.IntN(4) {
		row[rng.IntN(min(len(row), 6))] = float32(rng.IntN(5) - 2)
	}
}

// wildRow draws the magnitude of each coordinate from the whole range of float32.
func wildRow(rng *rand.Rand, row []float32) {
	for k := range row {
		row[k] = math.Float32frombits(rng.Uint32N(0x7f800000) | rng.Uint32N(2)<<31)
	}
}

var rowKinds = []struct {
	name string
	kind rowKind
}{
	{"sphere", sphereRow},
	{"gaussian", gaussianRow},
	{"mixture", mixtureRow},
	{"clustered", clusteredRow},
	{"large-mean", largeMeanRow},
	{"signs", signRow},
	{"sparse", sparseRow},
	{"zero", func(*rand.Rand, []float32) {}},
	{"unequal", rowKind(sphereRow).times(decades(0, 3))},
	{"denormal", rowKind(gaussianRow).times(decades(-45, -39))},
	{"underflowing", rowKind(gaussianRow).times(decades(-23, -21))},
	{"overflowing", rowKind(gaussianRow).times(decades(19, 20))},
	{"huge", rowKind(gaussianRow).times(decades(38, 39))},
	{"every-length", rowKind(gaussianRow).times(decades(-45, 39))},
	{"wild", wildRow},
}
