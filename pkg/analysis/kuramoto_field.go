package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/pkg/linalg"
)

// phaseField evaluates the Kuramoto model at a block of phases, a state to a column.
type phaseField struct {
	*oscillators
	cos, sin         linalg.Block
	pullCos, pullSin linalg.Block // A·cos θ and A·sin θ
	velocity         linalg.Block
}

// phaseState describes one column of phases.
type phaseState struct {
	order  float64 // |Σ exp(iθ_j)|/n
	energy float64 // Σ_{i<j} A_ij (1 − cos(θ_i − θ_j))
	speed  float64 // the length of the velocity
}

func (o *oscillators) newField(width int) phaseField {
	s := o.space
	return phaseField{
		oscillators: o, cos: s.New(width), sin: s.New(width),
		pullCos: s.New(width), pullSin: s.New(width), velocity: s.New(width),
	}
}

func (f phaseField) free() { f.space.Free(f.cos, f.sin, f.pullCos, f.pullSin, f.velocity) }

// evaluate fills the field's blocks. phases may be one of them.
func (f phaseField) evaluate(phases linalg.Block) {
	s := f.space
	s.CosSin(f.cos, f.sin, phases)
	s.Product(f.pullCos, f.cos)
	s.Product(f.pullSin, f.sin)
	// Σ_j A_ij sin(θ_j − θ_i) = cos θ_i (A sin θ)_i − sin θ_i (A cos θ)_i
	s.Entrywise(f.velocity, 1/f.unit, f.cos, f.pullSin, -1/f.unit, f.sin, f.pullCos)
}

// observe describes the phases last evaluated. It overwrites pullCos.
func (f phaseField) observe() ([]phaseState, error) {
	s, width, scratch := f.space, f.cos.Width, f.pullCos
	// Twice the energy at vertex i is (A1)_i − cos θ_i (A cos θ)_i − sin θ_i (A sin θ)_i.
	// Cancelling within each row keeps the rounding error of the long sum small.
	s.Entrywise(scratch, -1, f.cos, f.pullCos, -1, f.sin, f.pullSin)
	s.MulAdd(linalg.Tall{scratch}, 1, linalg.Tall{f.rowSums}, mat.NewDense(1, width, slices.Repeat([]float64{1}, width)))
	energies, cosines, sines := s.QueueColumnSums(scratch), s.QueueColumnSums(f.cos), s.QueueColumnSums(f.sin)
	squares := queueSquares(s, scratch, f.velocity)
	if err := s.Flush(); err != nil {
		return nil, err
	}
	states := make([]phaseState, width)
	for j := range states {
		x, y := cosines.Values[j], sines.Values[j]
		states[j] = phaseState{
			order:  min(1, math.Sqrt(float64(x*x)+float64(y*y))/f.n),
			energy: max(0, energies.Values[j]/2/f.unit),
			speed:  math.Sqrt(squares.Values[j]),
		}
		if f.volume == 0 {
			states[j].energy = 0 // not the rounding error of the self-loops
		}
	}
	return states, nil
}

// queueSquares queues the squared length of each column of x. scratch may be x.
func queueSquares(s *linalg.Space, scratch, x linalg.Block) *linalg.Pending {
	s.Entrywise(scratch, 1, x, x, 0, x, x)
	return s.QueueColumnSums(scratch)
}
