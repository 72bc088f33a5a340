package cli

import (
	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// jobCommand completes a command that runs a job. addFlags registers the task's own
// flags and returns a function that puts them in a spec.
func jobCommand(cmd *cobra.Command, addFlags func() func(*geospecv1.JobSpec) error) *cobra.Command {
	var flags jobFlags
	cmd.Flags().SortFlags = false
	setTask := addFlags()
	flags.register(cmd)
	cmd.Use += " (--model MODEL | --graph FILE | --vectors FILE)"
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		spec := &geospecv1.JobSpec{}
		if err := setTask(spec); err != nil {
			return err
		}
		return flags.run(cmd, spec)
	}
	return cmd
}

// solverFlags registers the limits of an eigensolve.
func solverFlags(cmd *cobra.Command) func() *geospecv1.Solver {
	iterations, limit := count(linalg.DefaultMaxIterations), seconds(0)
	tol := cmd.Flags().Float64("tol", linalg.DefaultTolerance, "the largest residual, as a share of the operator's norm")
	cmd.Flags().Var(&iterations, "max-iterations", "stop after so many Lanczos steps")
	cmd.Flags().Var(&limit, "time-limit", "stop solving after this long, such as 90s or 2h")
	return func() *geospecv1.Solver {
		return &geospecv1.Solver{Tol: tol, MaxIterations: new(uint32(iterations)), TimeLimitSeconds: float64(limit)}
	}
}

func generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Build a graph, describe it and write it out",
		Example: `  geospec generate --model sphere --n 1e4 --d 8 --degree 20 --out sphere
  geospec generate --graph edges.csv --out clean --out-format npz`,
	}
	return jobCommand(cmd, func() func(*geospecv1.JobSpec) error {
		return func(spec *geospecv1.JobSpec) error {
			spec.Task = &geospecv1.JobSpec_Generate{Generate: &geospecv1.GenerateTask{}}
			return nil
		}
	})
}

func spectrumCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spectrum",
		Short: "Find eigenvalues and eigenvectors",
		Example: `  geospec spectrum --model sphere --n 1e5 --d 64 --degree 200 --k 64
  geospec spectrum --graph network.mtx --operator laplacian --which smallest --out modes`,
	}
	return jobCommand(cmd, func() func(*geospecv1.JobSpec) error {
		task, k := &geospecv1.SpectrumTask{}, count(10)
		cmd.Flags().StringVar(&task.Operator, "operator", "",
			"the `MATRIX`: adjacency, centered, double-centered, normalized, laplacian or\n"+
				"normalized-laplacian (default: centered for the sphere, double-centered for\nother models, else adjacency)")
		cmd.Flags().Var(&k, "k", "how many eigenpairs")
		cmd.Flags().StringVar(&task.Which, "which", string(linalg.Largest), "which `END`: largest, smallest, magnitude, or both for k from each")
		offer(cmd, "operator", analysis.Operators...)
		offer(cmd, "which", linalg.Largest, linalg.Smallest, linalg.Magnitude, linalg.Both)
		solver := solverFlags(cmd)
		return func(spec *geospecv1.JobSpec) error {
			task.K = given(cmd, "k", uint32(k))
			spec.Task, spec.Solver = &geospecv1.JobSpec_Spectrum{Spectrum: task}, solver()
			return nil
		}
	})
}

func embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Place the vertices in space",
		Example: `  geospec embed --model sphere --n 100000 --d 32 --degree 200 --workers 2
  geospec embed --graph network.edges --dim 2 --out layout
  geospec embed --vectors words.npy --normalize --degree 30 --estimator adjacency`,
	}
	return jobCommand(cmd, func() func(*geospecv1.JobSpec) error {
		task := &geospecv1.EmbedTask{}
		cmd.Flags().StringVar(&task.Estimator, "estimator", "",
			"the `METHOD`: paper, normalized or adjacency (default: paper for a model,\nelse normalized)")
		dim := cmd.Flags().String("dim", "", "the dimension, `N|auto` (default: a model's d, else auto)")
		regularize := cmd.Flags().Float64("regularize", 0, "what the normalized estimator adds to each degree (default: the mean degree)")
		offer(cmd, "estimator", analysis.Estimators...)
		solver := solverFlags(cmd)
		return func(spec *geospecv1.JobSpec) error {
			if task.AutoDim = *dim == "auto"; !task.GetAutoDim() && cmd.Flags().Changed("dim") {
				var n count
				if n.Set(*dim) != nil {
					return fault.Inputf("--dim must be a whole number or auto, not %q", *dim)
				}
				task.Dim = new(uint32(n))
			}
			task.Regularize = given(cmd, "regularize", *regularize)
			spec.Task, spec.Solver = &geospecv1.JobSpec_Embed{Embed: task}, solver()
			return nil
		}
	})
}
