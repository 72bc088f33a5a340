package analysis

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/models"
)

// latentPanel is the most blocks of latent columns in one reduction, which keeps
// messages small in any dimension.
const latentPanel = 128

// HasLinearSignal reports whether a model, which may be nil, is one whose edge
// kernel has a known eigenvalue on the latent coordinates. The residual operator
// and the refined estimator need that.
func HasLinearSignal(model *models.Model) bool {
	return model != nil && (model.Kind == models.Sphere || model.Kind == models.Gaussian)
}

// residual is inner + shift·I − weight·latent·latentᵀ.
type residual struct {
	inner         linalg.Operator
	shift, weight float64
	latent        linalg.Tall
}

// newResidual returns the paper's operator less its linear signal. The caller
// frees its latent rows.
func newResidual(s *linalg.Space, model *models.Model) (residual, error) {
	thresholds, err := model.Thresholds()
	if err != nil {
		return residual{}, err
	}
	r := residual{weight: float64(model.D) * thresholds.Signal, latent: s.NewTall(model.D)}
	s.Latent(r.latent)
	if model.Kind == models.Sphere { // B + dλ₁(I − XXᵀ)
		r.inner, r.shift = linalg.Centered{P: model.P}, r.weight
		return r, nil
	}

	// Π(B + dβ(I − ZZᵀ))Π = Π(A + (p + dβ)I)Π − dβ(ΠZ)(ΠZ)ᵀ
	r.inner = linalg.DoubleCentered{P: model.P + r.weight}
	return r, centre(s, r.latent)
}

// centre sets x = Πx.
func centre(s *linalg.Space, x linalg.Tall) error {
	sums := make([]*linalg.Pending, len(x))
	for i, b := range x {
		sums[i] = s.QueueColumnSums(b)
	}
	if err := s.Flush(); err != nil {
		return err
	}
	for i, b := range x {
		floats.Scale(-1/float64(s.Rows()), sums[i].Values)
		s.AddToRows(b, sums[i].Values)
	}
	return nil
}

// Apply implements [linalg.Operator].
func (r residual) Apply(s *linalg.Space, dst, x linalg.Block) error {
	if err := r.inner.Apply(s, dst, x); err != nil {
		return err
	}
	s.Axpby(dst, r.shift, x, 1, dst)
	for panel := range slices.Chunk(r.latent, latentPanel) {
		along, err := s.Gram(panel, linalg.Tall{x})
		if err != nil {
			return err
		}
		s.MulAdd(linalg.Tall{dst}, -r.weight, panel, along)
	}
	return nil
}
