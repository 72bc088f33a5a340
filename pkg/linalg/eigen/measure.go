package eigen

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/pkg/linalg"
)

// measured is vectors with their values and residuals, from real products. Its blocks are
// equally wide, so columns that have no value may fill the last.
type measured struct {
	vectors           linalg.Tall
	values, residuals []float64
}

// measure takes the Rayleigh quotients of the first count vectors as their values.
func measure(s *linalg.Space, op linalg.Operator, vectors linalg.Tall, count int) (measured, error) {
	m := measured{vectors: vectors}
	for _, b := range vectors {
		_, values, residuals, err := measureBlock(s, op, b, nil)
		if err != nil {
			return m, err
		}
		m.values, m.residuals = append(m.values, values...), append(m.residuals, residuals...)
	}
	m.values, m.residuals = m.values[:count], m.residuals[:count]
	return m, nil
}

// measureBlock returns ‖x‖², θ and ‖Bx − θx‖/‖x‖ for each column x. θ is the Rayleigh
// quotient unless it is given.
func measureBlock(s *linalg.Space, op linalg.Operator, b linalg.Block, given *float64) (squares, values, residuals []float64, err error) {
	x, w := linalg.Tall{b}, linalg.Tall{s.New(b.Width)}
	defer s.Free(w...)
	if err := op.Apply(s, w[0], b); err != nil {
		return nil, nil, nil, err
	}
	forms := s.QueueGram(x, slices.Concat(x, w))
	if given == nil {
		s.ResidualsFrom(w[0], b, forms)
	} else {
		s.MulAdd(w, -1, x, mat.NewDiagDense(b.Width, slices.Repeat([]float64{*given}, b.Width)))
	}
	gram, err := s.Gram(w, w)
	if err != nil {
		return nil, nil, nil, err
	}
	for j := range b.Width {
		value, square := linalg.Quotient(forms.Values, b.Width, j)
		squares, values = append(squares, square), append(values, *cmp.Or(given, &value))
		residuals = append(residuals, math.Sqrt(gram.At(j, j)/square))
	}
	return squares, values, residuals, nil
}

// merge returns the pairs of several sets by descending value, and uses up their vectors.
func merge(s *linalg.Space, sets ...measured) *Pairs {
	type pair struct {
		value, residual float64
		column          int
	}
	var pairs []pair
	var all linalg.Tall
	for _, m := range sets {
		for j, value := range m.values {
			pairs = append(pairs, pair{value, m.residuals[j], all.Columns() + j})
		}
		all = append(all, m.vectors...)
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.value, a.value) })

	result, width, inPlace := &Pairs{}, all[0].Width, 0
	for j, p := range pairs {
		result.Values, result.Residuals = append(result.Values, p.value), append(result.Residuals, p.residual)
		if p.column == j && inPlace == j {
			inPlace++
		}
	}
	done := inPlace / width * width // leading blocks that are in order stay as they are
	kept, rest := all[:done/width], all[done/width:]
	if done == len(pairs) {
		s.Free(rest...)
		result.Vectors = kept
		return result
	}
	pick := mat.NewDense(rest.Columns(), len(pairs)-done, nil)
	for j, p := range pairs[done:] {
		pick.Set(p.column-done, j, 1)
	}
	result.Vectors = slices.Concat(kept, s.Replace(rest, pick, width))
	return result
}
