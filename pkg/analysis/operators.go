package analysis

import (
	"fmt"
	"slices"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/models"
)

// Graph is what is known of the graph that a backend holds.
type Graph struct {
	Stats graph.Stats
	Model *models.Model // nil for a user's data
}

// Operator names a matrix derived from the graph.
type Operator string

// The operators. p is a model's edge probability, or else the mean entry of A off
// the diagonal. The normalized ones have zero rows where the degree is 0.
const (
	Adjacency           Operator = "adjacency"            // A
	Centered            Operator = "centered"             // A − p(J − I)
	DoubleCentered      Operator = "double-centered"      // Π(A + pI)Π
	Normalized          Operator = "normalized"           // D^(−1/2) A D^(−1/2)
	Laplacian           Operator = "laplacian"            // D − A
	NormalizedLaplacian Operator = "normalized-laplacian" // D^(−1/2) (D − A) D^(−1/2)
)

// Operators lists them all.
var Operators = []Operator{Adjacency, Centered, DoubleCentered, Normalized, Laplacian, NormalizedLaplacian}

// Validate refuses an unknown name.
func (o Operator) Validate() error {
	if !slices.Contains(Operators, o) {
		return fmt.Errorf("the operator must be one of %v, not %q", Operators, o)
	}
	return nil
}

// PaperOperator returns the operator that the paper's theorems use for a model,
// which may be nil.
func PaperOperator(model *models.Model) Operator {
	if model != nil && model.Kind == models.Sphere {
		return Centered
	}
	return DoubleCentered
}

// Spectrum returns eigenpairs of an operator.
func Spectrum(s *linalg.Space, g Graph, name Operator, opts linalg.EigenOptions) (*linalg.Eigenpairs, error) {
	if err := name.Validate(); err != nil {
		return nil, err
	}
	var op linalg.Operator = linalg.Adjacency{}
	opts.Terms = g.Stats.MaxRowSum
	switch name {
	case Adjacency:
	case Centered, DoubleCentered:
		p, err := density(s, g)
		if err != nil {
			return nil, err
		}
		if op = (linalg.Centered{P: p}); name == DoubleCentered {
			op = linalg.DoubleCentered{P: p}
		}
	case Laplacian, Normalized, NormalizedLaplacian:
		degrees := linalg.Degrees(s)
		defer s.Free(degrees)
		if name != Normalized {
			op = linalg.Laplacian{Degrees: degrees}
		}
		if name != Laplacian {
			if g.Stats.Negative {
				return nil, fault.Inputf("the %s operator needs weights that are not negative", name)
			}
			scale := s.New(1)
			defer s.Free(scale)
			s.InverseSqrt(scale, degrees, 0)
			op, opts.Terms = linalg.Congruent{Inner: op, D: scale}, 1
		}
	}
	return linalg.Eigen(s, op, opts)
}

// density returns the p of the centred operators.
func density(s *linalg.Space, g Graph) (float64, error) {
	n := float64(s.Rows())
	switch {
	case g.Model != nil:
		return g.Model.P, nil
	case g.Stats.Entries == 0:
		return 0, nil
	case !g.Stats.Weighted:
		return float64(g.Stats.Entries) / (n * (n - 1)), nil
	}
	degrees, diagonal := linalg.Degrees(s), s.New(1)
	defer s.Free(degrees, diagonal)
	s.Diagonal(diagonal)
	s.Axpby(degrees, -1, diagonal, 1, degrees)
	total, err := s.ColumnSums(degrees)
	if err != nil {
		return 0, err
	}
	return total[0] / (n * (n - 1)), nil
}
