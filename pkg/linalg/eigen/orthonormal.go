package eigen

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/small"
	"github.com/geospec/geospec/pkg/linalg"
)

const (
	// A pass that keeps this share of every direction's squared length leaves
	// an error of about epsilon/safeShare, and is the last.
	safeShare = 1.0 / 64

	// Eigenvalues of a Gram matrix below this share of its size are noise.
	resolvedShare = 1e-14

	// A direction this much shorter than the operator's norm is a breakdown.
	negligible = 16 * small.Epsilon

	maxPasses = 16
)

// orthonormalize makes w orthonormal and orthogonal to basis, and returns c and
// r such that the old w is basis·c + w·r. Directions of w that are negligible
// beside norm are replaced by random ones, with zero rows in r. c is nil for an
// empty basis. norm is asked once, after the first round trip, and so may depend on
// reductions that are still in the queue.
//
// Each pass reads the basis twice: once for h = basisᵀw and wᵀw together, and
// once to subtract. The Gram matrix of the remainder is wᵀw − hᵀh, and its
// eigenvectors give the orthonormal columns. Unlike a Cholesky factor they
// reveal the rank, so a breakdown needs no other method, only more passes.
func orthonormalize(s *linalg.Space, w linalg.Block, basis linalg.Tall, norm func() float64) (c, r *mat.Dense, err error) {
	m, b := basis.Columns(), w.Width
	all := append(slices.Clone(basis), w)
	r = small.Identity(b)
	if m > 0 {
		c = mat.NewDense(m, b, nil)
	}
	refilled, floor := false, 0.0
	for pass := range maxPasses {
		products, err := s.Gram(all, linalg.Tall{w})
		if err != nil {
			return nil, nil, err
		}
		if pass == 0 {
			floor = negligible * norm()
		}
		gram := small.View(products, m, m+b, 0, b)
		size := 0.0
		for j := range b {
			size = max(size, gram.At(j, j))
		}
		if m > 0 {
			h := small.View(products, 0, m, 0, b)
			s.MulAdd(linalg.Tall{w}, -1, basis, h)
			c.Add(c, small.Times(h, r))
			gram.Sub(gram, small.Times(h.T(), h))
		}
		squares, directions, err := small.EigenSym(gram, s.Interrupted)
		if err != nil {
			return nil, nil, err
		}

		r = small.Times(directions.T(), r)
		var lost []int
		for j, square := range squares {
			unresolved := square <= resolvedShare*size
			length := math.Sqrt(max(square, resolvedShare*size))
			row := r.RawRowView(j)
			floats.Scale(length, row)
			// A random column has a zero row too, and stays unless it
			// proves to be dependent.
			stretch := 1 / length
			if floats.Norm(row, 2) <= floor && (unresolved || !refilled) {
				lost = append(lost, j)
				clear(row)
				stretch = 0
			}
			for i := range b {
				directions.Set(i, j, directions.At(i, j)*stretch)
			}
		}
		s.Mul(linalg.Tall{w}, linalg.Tall{w}, directions)

		if len(lost) > 0 {
			refill(s, w, lost)
			refilled = true
		} else if squares[0] >= safeShare*size {
			return c, r, nil
		}
	}
	return nil, nil, errors.New("no direction is orthogonal to the basis")
}

func constant(v float64) func() float64 { return func() float64 { return v } }

// refill puts random vectors of about unit length in the listed zero columns.
func refill(s *linalg.Space, w linalg.Block, columns []int) {
	lengths := make([]float64, w.Width)
	for _, j := range columns {
		lengths[j] = 1 / math.Sqrt(float64(s.Rows()))
	}
	fresh := s.New(w.Width)
	s.Random(fresh)
	s.MulAdd(linalg.Tall{w}, 1, linalg.Tall{fresh}, mat.NewDiagDense(w.Width, lengths))
	s.Free(fresh)
}
