package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// signSlack lets entries that differ only by solver error count as equally
// large, so that the sign of a symmetric vector does not hang on its last bits.
const signSlack = 1e-5

// OpFirstAbove gives, for each column, the key of the first entry whose magnitude
// reaches the column's level.
type OpFirstAbove struct {
	X      Block
	Levels []float64
}

// FirstAboveKey encodes an entry for OpFirstAbove, so that the largest key
// belongs to the first row and its parity gives the sign. No entry has key 0.
func FirstAboveKey(rows, row int, value float64) float64 {
	key := 2 * float64(rows-row)
	if value < 0 {
		key++
	}
	return key
}

// FixSigns negates columns of x so that in each, the first entry of largest
// magnitude is positive.
func FixSigns(s *Space, x Tall) error {
	peaks, keys := make([]*Pending, len(x)), make([]*Pending, len(x))
	for i, b := range x {
		peaks[i] = s.later(&OpColumnPeak{b})
	}
	if err := s.Flush(); err != nil {
		return err
	}
	for i, b := range x {
		floats.Scale(1-signSlack, peaks[i].Values)
		keys[i] = s.later(&OpFirstAbove{b, peaks[i].Values})
	}
	if err := s.Flush(); err != nil {
		return err
	}
	for i, b := range x {
		signs := make([]float64, b.Width)
		for j, key := range keys[i].Values {
			signs[j] = 1 - 2*math.Mod(key, 2)
		}
		s.Mul(Tall{b}, Tall{b}, mat.NewDiagDense(b.Width, signs))
	}
	return nil
}
