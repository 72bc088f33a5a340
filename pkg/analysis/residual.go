package analysis

import (
	"slices"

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
	linalg.RemoveMeans(s, r.latent...)
	return r, nil
}

// Apply implements [linalg.Operator].
func (r residual) Apply(s *linalg.Space, dst, x linalg.Block) error {
	if err := r.inner.Apply(s, dst, x); err != nil {
		return err
	}
	s.Axpby(dst, r.shift, x, 1, dst)
	for panel := range slices.Chunk(r.latent, latentPanel) {
		s.MulAddFrom(linalg.Tall{dst}, -r.weight, panel, s.QueueGram(panel, linalg.Tall{x}))
		if len(panel) == latentPanel {
			if err := s.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
