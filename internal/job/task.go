package job

import (
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/graph"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// task is what differs between the kinds of job. Each is a view of a plan.
type task interface {
	// resolve checks the spec's task and solver, and fills in their defaults.
	resolve() error

	// columns returns the most columns of tall data that are live at once.
	columns() int

	// effort returns the work that the solver is expected to do.
	effort() effort

	// arrays names what the task exports. It needs only the plan's spec.
	arrays() []string

	// run fills in the task's part of the result, and its tall array.
	run(r *runner) error
}

func (p *Plan) task() task {
	switch p.Spec.GetTask().(type) {
	case *geospecv1.JobSpec_Spectrum:
		return spectrumTask{p}
	case *geospecv1.JobSpec_Embed:
		return embedTask{p}
	case *geospecv1.JobSpec_Communities:
		return communitiesTask{p}
	case *geospecv1.JobSpec_Maxcut:
		return maxcutTask{p}
	case *geospecv1.JobSpec_Sync:
		return syncTask{p}
	default:
		return generateTask{p}
	}
}

// TaskName returns the name of a spec's task, as on the command line.
func TaskName(spec *geospecv1.JobSpec) string {
	message := spec.ProtoReflect()
	if task := message.WhichOneof(message.Descriptor().Oneofs().ByName("task")); task != nil {
		return string(task.Name())
	}
	return "unknown"
}

func (p *Plan) resolveTask() error {
	if p.Spec.GetTask() == nil {
		return fault.Fieldf("task", "a job needs a task, such as generate, spectrum or embed")
	}
	err := p.task().resolve()
	// The checks name a field, which belongs to the solver's message or else to the task's.
	if p.Spec.GetSolver().ProtoReflect().Descriptor().Fields().ByTextName(fault.Field(err)) != nil {
		return fault.InField("solver", err)
	}
	return fault.InField(TaskName(p.Spec), err)
}

// CheckTask refuses a task that no graph of a user's could run, so that a bad flag
// is caught before a large file is read.
func CheckTask(spec *geospecv1.JobSpec) error {
	p := Plan{Spec: proto.CloneOf(spec), Rows: graph.MaxVertices}
	return fault.Input(p.resolveTask())
}

type generateTask struct{ *Plan }

func (t generateTask) resolve() error {
	solver := t.Spec.GetSolver().ProtoReflect()
	for i, fields := 0, solver.Descriptor().Fields(); i < fields.Len(); i++ {
		if field := fields.Get(i); solver.Has(field) {
			return fault.Fieldf(field.TextName(), "generate builds the graph and solves nothing, so it takes no %s", field.TextName())
		}
	}
	t.Spec.Solver = nil
	return nil
}

func (generateTask) columns() int { return 1 }

func (generateTask) effort() effort { return effort{} }

func (t generateTask) arrays() []string {
	switch {
	case t.planted():
		return []string{GraphArray, LatentArray, LabelsArray}
	case t.latent():
		return []string{GraphArray, LatentArray}
	default:
		return []string{GraphArray}
	}
}

func (t generateTask) run(r *runner) error {
	if t.planted() {
		r.tall = r.space.NewTall(1)
		r.space.Labels(r.tall[0])
	}
	return nil
}
