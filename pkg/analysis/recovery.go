package analysis

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/pkg/linalg"
)

// Recovery measures an estimate Û against the latent rows X. O is the orthogonal
// matrix that brings ÛO closest to X, the narrower padded with zero columns.
type Recovery struct {
	Vector float64 // ‖ÛO − X‖_F/√n
	Gram   float64 // (√d/n)·‖ÛÛᵀ − XXᵀ‖_F
	Row    float64 // the longest row of ÛO − X
}

// MeasureRecovery compares an estimate with the backend's latent rows, which have
// d coordinates.
func MeasureRecovery(s *linalg.Space, estimate linalg.Tall, d int) (Recovery, error) {
	n := float64(s.Rows())
	latent := s.NewTall(d)
	defer s.Free(latent...)
	s.Latent(latent)

	// ‖ÛÛᵀ − XXᵀ‖² = ‖ÛᵀÛ‖² + ‖XᵀX‖² − 2‖ÛᵀX‖²
	own, err := gramSquares(s, estimate)
	if err != nil {
		return Recovery{}, err
	}
	truth, err := gramSquares(s, latent)
	if err != nil {
		return Recovery{}, err
	}
	cross := mat.NewDense(estimate.Columns(), d, nil)
	if err := eachGramPanel(s, estimate, latent, func(left int, panel *mat.Dense) {
		rows, width := panel.Dims()
		for i := range rows {
			copy(cross.RawRowView(i)[left:left+width], panel.RawRowView(i))
		}
	}); err != nil {
		return Recovery{}, err
	}
	gram := math.Sqrt(float64(d)*max(0, own+truth-2*squares(cross))) / n

	// With ÛᵀX = PΣQᵀ, O = PQᵀ (Procrustes). The difference is taken in the
	// wider space, into which O carries the narrower without changing lengths.
	var svd mat.SVD
	if !svd.Factorize(cross, mat.SVDThin) {
		return Recovery{}, errors.New("aligning the embedding with the latent rows did not converge")
	}
	var p, q, rotation mat.Dense
	svd.UTo(&p)
	svd.VTo(&q)
	rotation.Mul(&p, q.T())
	difference := latent
	if estimate.Columns() <= d {
		s.MulAdd(difference, -1, estimate, &rotation)
	} else {
		difference = s.NewTall(estimate.Columns())
		defer s.Free(difference...)
		s.Mul(difference, latent, rotation.T())
		for i, b := range difference {
			s.Axpby(b, -1, estimate[i], 1, b)
		}
	}

	lengths := s.New(1) // squared
	defer s.Free(lengths)
	for _, b := range difference {
		s.AddRowDots(lengths, b, b)
	}
	total, err := s.ColumnSums(lengths)
	if err != nil {
		return Recovery{}, err
	}
	longest, err := s.ColumnPeak(lengths)
	if err != nil {
		return Recovery{}, err
	}
	return Recovery{Vector: math.Sqrt(total[0] / n), Gram: gram, Row: math.Sqrt(longest[0])}, nil
}

// eachGramPanel visits xᵀy a block of y at a time, which keeps messages small.
func eachGramPanel(s *linalg.Space, x, y linalg.Tall, visit func(left int, panel *mat.Dense)) error {
	left := 0
	for _, b := range y {
		panel, err := s.Gram(x, linalg.Tall{b})
		if err != nil {
			return err
		}
		visit(left, panel)
		left += b.Width
	}
	return nil
}

// gramSquares returns ‖xᵀx‖².
func gramSquares(s *linalg.Space, x linalg.Tall) (float64, error) {
	total := 0.0
	err := eachGramPanel(s, x, x, func(_ int, panel *mat.Dense) { total += squares(panel) })
	return total, err
}

func squares(m *mat.Dense) float64 {
	total := 0.0
	for _, v := range m.RawMatrix().Data {
		total = math.FMA(v, v, total)
	}
	return total
}
