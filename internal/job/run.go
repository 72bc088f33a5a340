package job

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/models"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Machine is all the engines of a job, seen as one.
type Machine interface {
	linalg.Backend
	Load(ctx context.Context, progress func(share float64)) (engine.Loaded, error)
	Export(ctx context.Context, export engine.Export) error

	// Describe says what the job has run on.
	Describe() *geospecv1.Run
}

// The phases of a job.
const (
	PhaseGraph = "graph"
	PhaseSolve = "solve"
	PhaseWrite = "write"
)

// The names of arrays. NamesArray comes from the dataset, in an encoding of the
// same name.
const (
	GraphArray        = "graph"
	LatentArray       = "latent"
	LabelsArray       = "labels"
	EigenvectorsArray = "eigenvectors"
	EmbeddingArray    = "embedding"
	NamesArray        = "names"
)

// ArrayNames lists the arrays that a job gives.
func ArrayNames(spec *geospecv1.JobSpec) []string {
	var names []string
	switch model := spec.GetModel(); {
	case spec.GetSpectrum() != nil:
		names = []string{EigenvectorsArray}
	case spec.GetEmbed() != nil:
		names = []string{EmbeddingArray}
	case model == nil:
		names = []string{GraphArray}
	case model.GetKind() == string(models.Mixture):
		names = []string{GraphArray, LatentArray, LabelsArray}
	default:
		names = []string{GraphArray, LatentArray}
	}
	if spec.GetModel() == nil {
		names = append(names, NamesArray)
	}
	return names
}

// Outcome is a result and the arrays that were exported with it.
type Outcome struct {
	Result *geospecv1.Result
	Arrays []*geospecv1.Array
}

// runner is one run of a plan.
type runner struct {
	*Plan
	space    *linalg.Space
	graph    analysis.Graph
	result   *geospecv1.Result
	tall     linalg.Tall // the task's array
	progress func(*geospecv1.Progress)
}

// Run performs the job. One that stops short still returns what it has, without an
// error: see [Shortfall]. progress may be called concurrently.
func (p *Plan) Run(ctx context.Context, m Machine, export bool, progress func(*geospecv1.Progress)) (Outcome, error) {
	start := time.Now()
	building := func(share float64) { progress(&geospecv1.Progress{Phase: PhaseGraph, Fraction: share}) }
	building(0)
	loaded, err := m.Load(ctx, building)
	if err != nil {
		return Outcome{}, err
	}
	r := runner{
		Plan: p, progress: progress,
		space: linalg.NewSpace(ctx, m, p.Spec.GetSeed()),
		graph: analysis.Graph{Stats: loaded.Stats, Model: p.Model},
		result: &geospecv1.Result{
			Spec: proto.CloneOf(p.Spec), Graph: p.describeGraph(loaded),
			Timings: &geospecv1.Timings{GraphSeconds: time.Since(start).Seconds()},
		},
	}
	if p.Spec.GetGenerate() == nil {
		start = time.Now()
		if err := r.solve(start); err != nil {
			return Outcome{}, err
		}
		r.result.Timings.SolveSeconds = time.Since(start).Seconds()
	}

	outcome := Outcome{Result: r.result}
	if export {
		if outcome.Arrays, err = r.export(ctx, m); err != nil {
			return Outcome{}, err
		}
	}
	r.result.Run = m.Describe()
	r.result.Run.PairsTested = uint64(loaded.PairsTested)
	return outcome, nil
}

func (r *runner) solve(start time.Time) error {
	control := r.control()
	control.Progress = r.solveProgress()
	if seconds := r.Spec.GetSolver().GetTimeLimitSeconds(); seconds > 0 {
		control.Expired = func() bool { return time.Since(start).Seconds() >= seconds }
	}
	r.progress(&geospecv1.Progress{Phase: PhaseSolve})
	if task := r.Spec.GetSpectrum(); task != nil {
		problem := r.eigenproblem()
		problem.Control = control
		pairs, err := analysis.Spectrum(r.space, r.graph, analysis.Operator(task.GetOperator()), problem)
		if err != nil {
			return err
		}
		r.result.Spectrum, r.tall = describeSpectrum(pairs), pairs.Vectors
		return nil
	}
	return r.embed(control)
}

func (r *runner) embed(control linalg.Control) error {
	opts := r.embedOptions()
	opts.Control = control
	e, err := analysis.Embed(r.space, r.graph, opts)
	if err != nil {
		return err
	}
	out := &geospecv1.Embedding{Dim: uint32(len(e.Values)), Eigenvalues: e.Values}
	r.result.Spectrum, r.result.Embedding, r.tall = describeSpectrum(e.Spectrum), out, e.Points
	if opts.Estimator == analysis.NormalizedEstimator {
		r.result.GetSpec().GetEmbed().Regularize = &e.Regularize
	}
	// The other estimators are on scales of their own, not the latent rows'.
	if r.Model == nil || opts.Estimator != analysis.PaperEstimator {
		return nil
	}
	errs, err := analysis.MeasureRecovery(r.space, e.Points, r.Model.D)
	out.VectorError, out.GramError, out.RowError = &errs.Vector, &errs.Gram, &errs.Row
	return err
}

// solveProgress measures a solve by the digits of its residual. There is no
// estimate of that before the basis first fills, so steps count for a little.
func (r *runner) solveProgress() func(linalg.Progress) {
	const firstFill = 0.25
	steps := float64(linalg.EigenColumns(r.Rows, r.eigenproblem().Pairs(r.Rows)) / linalg.BlockWidth)
	fraction := 0.0
	return func(p linalg.Progress) {
		update := &geospecv1.Progress{Phase: PhaseSolve, Iteration: uint32(p.Iteration)}
		fraction = max(fraction, firstFill*min(1, float64(p.Iteration)/steps))
		if p.Residual < 1 {
			digits := math.Log(p.Residual) / math.Log(r.Spec.GetSolver().GetTol())
			fraction = max(fraction, min(0.99, firstFill+(1-firstFill)*digits))
			update.Residual = &p.Residual
		}
		update.Fraction = fraction
		r.progress(update)
	}
}

func (r *runner) export(ctx context.Context, m Machine) ([]*geospecv1.Array, error) {
	var arrays []*geospecv1.Array
	names := ArrayNames(r.Spec)
	for i, name := range names {
		r.progress(&geospecv1.Progress{Phase: PhaseWrite, Fraction: float64(i) / float64(len(names))})
		export, columns := engine.Export{Name: name}, 0
		switch name {
		case NamesArray:
			export.Encoding = NamesArray
		case GraphArray:
			export.Encoding = engine.Sparse
		case LatentArray:
			export.Encoding, columns = engine.Float32, r.Model.D
		case LabelsArray:
			export.Encoding, export.Blocks = engine.Int8, r.space.NewTall(1)
			r.space.Labels(export.Blocks[0])
		default:
			export.Encoding, export.Blocks, columns = engine.Float64, r.tall, r.tall.Columns()
		}
		err := r.space.Flush()
		if err == nil && name != NamesArray {
			err = m.Export(ctx, export)
		}
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, &geospecv1.Array{
			Name: name, Encoding: string(export.Encoding), Rows: uint32(r.Rows), Columns: uint32(columns),
		})
	}
	return arrays, nil
}

// Shortfall says why a result is not a success, or returns nil.
func Shortfall(result *geospecv1.Result) error {
	spectrum := result.GetSpectrum()
	if spectrum == nil || spectrum.GetConverged() {
		return nil
	}
	worst := slices.Max(spectrum.GetResiduals()) / max(spectrum.GetNorm(), math.SmallestNonzeroFloat64)
	tol := result.GetSpec().GetSolver().GetTol()
	if linalg.Stop(spectrum.GetStop()) == linalg.Rounding {
		return fmt.Errorf("not converged: rounding error holds the worst residual at %.1e of the norm, so the tolerance of %g is too small",
			worst, tol)
	}
	state := fmt.Sprintf("the worst residual is %.1e of the norm, and the tolerance %g", worst, tol)
	if worst <= tol {
		state = "the search for further eigenvalues was not complete"
	}
	return fmt.Errorf("not converged: stopped by --%s after %d iterations, when %s",
		map[linalg.Stop]string{linalg.TimeLimit: "time-limit", linalg.IterationLimit: "max-iterations"}[linalg.Stop(spectrum.GetStop())],
		spectrum.GetIterations(), state)
}
