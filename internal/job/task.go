package job

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	defaultK = 10

	// A time limit must fit a time.Duration.
	mostSeconds = 1e9
)

// CheckTask refuses a task that no graph of a user's could run, so that a bad flag
// is caught before a large file is read.
func CheckTask(spec *geospecv1.JobSpec) error {
	p := Plan{Spec: &geospecv1.JobSpec{Task: spec.GetTask(), Solver: spec.GetSolver()}, Rows: 1 << 30}
	p.Spec = proto.CloneOf(p.Spec)
	return fault.Input(p.resolveTask())
}

func (p *Plan) resolveTask() error {
	switch task := p.Spec.GetTask().(type) {
	case *geospecv1.JobSpec_Generate:
		p.Spec.Solver = nil
		return nil
	case *geospecv1.JobSpec_Spectrum:
		return cmp.Or(p.resolveSolver(), p.resolveSpectrum(task.Spectrum))
	case *geospecv1.JobSpec_Embed:
		return cmp.Or(p.resolveSolver(), p.resolveEmbed(task.Embed))
	default:
		return errors.New("a job needs a task: generate, spectrum or embed")
	}
}

func (p *Plan) resolveSolver() error {
	solver := cmp.Or(p.Spec.GetSolver(), &geospecv1.Solver{})
	p.Spec.Solver = solver
	solver.Tol = cmp.Or(solver.Tol, new(linalg.DefaultTolerance))
	solver.MaxIterations = cmp.Or(solver.MaxIterations, new(uint32(linalg.DefaultMaxIterations)))
	if limit := solver.GetTimeLimitSeconds(); !(limit >= 0 && limit <= mostSeconds) {
		return fmt.Errorf("the time limit must be between 0 and %g seconds, not %g", mostSeconds, limit)
	}
	return nil
}

func (p *Plan) resolveSpectrum(task *geospecv1.SpectrumTask) error {
	operator := analysis.Adjacency
	if p.Model != nil {
		operator = analysis.PaperOperator(p.Model)
	}
	task.Operator = cmp.Or(task.GetOperator(), string(operator))
	task.Which = cmp.Or(task.GetWhich(), string(linalg.Largest))
	task.K = cmp.Or(task.K, new(uint32(min(defaultK, p.Rows))))
	return cmp.Or(analysis.Operator(task.GetOperator()).Validate(), p.eigenproblem().Validate(p.Rows))
}

func (p *Plan) resolveEmbed(task *geospecv1.EmbedTask) error {
	estimator := analysis.NormalizedEstimator
	if p.Model != nil {
		estimator = analysis.PaperEstimator
	}
	task.Estimator = cmp.Or(task.GetEstimator(), string(estimator))
	switch {
	case task.Dim != nil && task.GetAutoDim():
		return errors.New("an embedding takes dim or auto_dim, not both")
	case task.Dim != nil && task.GetDim() == 0:
		return errors.New("dim must be at least 1, not 0")
	case task.Dim == nil && !task.GetAutoDim() && p.Model != nil:
		task.Dim = new(uint32(p.Model.D))
	case task.Dim == nil:
		task.AutoDim = true
	}
	return p.embedOptions().Validate(p.Rows)
}

func (p *Plan) control() linalg.Control {
	solver := p.Spec.GetSolver()
	return linalg.Control{Tolerance: solver.GetTol(), MaxIterations: int(solver.GetMaxIterations())}
}

func (p *Plan) embedOptions() analysis.EmbedOptions {
	task := p.Spec.GetEmbed()
	return analysis.EmbedOptions{
		Control: p.control(), Estimator: analysis.Estimator(task.GetEstimator()),
		Dim: int(task.GetDim()), Regularize: task.Regularize,
	}
}

// eigenproblem returns what a spectrum or an embedding solves.
func (p *Plan) eigenproblem() linalg.EigenOptions {
	if task := p.Spec.GetSpectrum(); task != nil {
		return linalg.EigenOptions{Control: p.control(), K: int(task.GetK()), Which: linalg.Which(task.GetWhich())}
	}
	return p.embedOptions().Eigenproblem(p.Rows)
}
