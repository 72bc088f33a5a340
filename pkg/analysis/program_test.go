package analysis_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/graph/formats"
	"github.com/geospec/geospec/pkg/linalg"
)

var sdpControl = linalg.SDPControl{Gap: linalg.DefaultGap, MaxIterations: 100_000}

func skipUnlessLong(t *testing.T) {
	t.Helper()
	if os.Getenv("GEOSPEC_LONG") != "1" {
		t.Skip("set GEOSPEC_LONG=1 to run this")
	}
}

// openPublished opens a published data file, which the repository does not hold.
func openPublished(t *testing.T, name string) *os.File {
	t.Helper()
	f, err := os.Open(filepath.Join("../../../shared/data", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", name)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// readPublished reads a graph whose repeated pairs have equal weights.
func readPublished(t *testing.T, name string) (enginetest.Matrix, formats.Names) {
	t.Helper()
	var all graph.Entries
	g, err := formats.ReadGraph(t.Context(), openPublished(t, name), name, formats.Options{}, func(e graph.Entries) error {
		all.Rows, all.Cols, all.Weights = append(all.Rows, e.Rows...), append(all.Cols, e.Cols...), append(all.Weights, e.Weights...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	m := make(enginetest.Matrix, g.Vertices)
	for at, i := range all.Rows {
		j, weight := all.Cols[at], 1.0
		if g.Order != nil {
			i, j = g.Order[i], g.Order[j]
		}
		if all.Weights != nil {
			weight = all.Weights[at]
		}
		m.Set(int(i), int(j), weight)
	}
	return m, g.Names
}

// graphOf joins each pair i < j by the weight that it is given, unless that is 0.
func graphOf(n int, weight func(i, j int) float64) enginetest.Matrix {
	m := make(enginetest.Matrix, n)
	for j := range n {
		for i := range j {
			if w := weight(i, j); w != 0 {
				m.Set(i, j, w)
			}
		}
	}
	return m
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// twoBlocks joins vertices of equal parity with one probability, and others with another.
func twoBlocks(n int, same, other float64, seed uint64) enginetest.Matrix {
	r := rand.New(rand.NewPCG(seed, 0))
	return graphOf(n, func(i, j int) float64 { return oneIf(r.Float64() < []float64{same, other}[(i+j)%2]) })
}

// putColumn returns a new single column that holds values.
func putColumn(t *testing.T, rig enginetest.Rig, values []float64) *linalg.Block {
	t.Helper()
	b := rig.Space.New(1)
	if err := rig.Space.Flush(); err != nil {
		t.Fatal(err)
	}
	data, err := rig.Engine.Data(b)
	if err != nil {
		t.Fatal(err)
	}
	copy(data, values)
	return &b
}

func getColumn(t *testing.T, rig enginetest.Rig, b linalg.Block) []float64 {
	t.Helper()
	return rig.Read(t, linalg.Tall{b}).RawMatrix().Data
}

// labelJob is an analysis that gives labels. Its run returns them with a value that
// stands for the rest of the result.
type labelJob struct {
	columns int
	run     func(*linalg.Space, analysis.Graph) (linalg.Block, float64, error)
}

func labelJobs(n int, control linalg.SDPControl) map[string]labelJob {
	cutOptions := analysis.MaxCutOptions{SDPControl: control}
	jobs := map[string]labelJob{"maxcut": {cutOptions.Columns(n), func(s *linalg.Space, g analysis.Graph) (linalg.Block, float64, error) {
		cut, err := analysis.MaxCut(s, g, cutOptions)
		if err != nil {
			return linalg.Block{}, 0, err
		}
		return cut.Labels, cut.Gap, nil
	}}}
	for _, estimator := range analysis.CommunityEstimators {
		opts := analysis.CommunityOptions{SDPControl: control, Estimator: estimator}
		jobs[string(estimator)] = labelJob{opts.Columns(n), func(s *linalg.Space, g analysis.Graph) (linalg.Block, float64, error) {
			p, err := analysis.Communities(s, g, opts)
			if err != nil {
				return linalg.Block{}, 0, err
			}
			if p.Relaxation == nil {
				return p.Labels, p.Spectrum.Values[0], nil
			}
			return p.Labels, p.Relaxation.Gap + p.Margin, nil
		}}
	}
	return jobs
}

func TestLabelJobsKeepToTheirColumnsAndFreeThem(t *testing.T) {
	control := sdpControl
	control.MaxRank = 16
	for _, m := range []enginetest.Matrix{twoBlocks(700, 0.05, 0.05, 1), twoBlocks(100, 0.5, 0.05, 2), lumpyGraph(true)} {
		for name, job := range labelJobs(len(m), control) {
			rig := enginetest.Load(t, m)
			backend := &enginetest.Census{Backend: rig.Engine}
			s := linalg.NewSpace(t.Context(), backend, 1)
			if _, _, err := job.run(s, analysis.Graph{Stats: rig.Loaded.Stats}); err != nil {
				t.Fatal(err)
			}
			if err := s.Flush(); err != nil || backend.Live != 1 || backend.Peak > job.columns {
				t.Errorf("%s, n=%d: %d columns remain, after a peak of %d where %d were promised: %v",
					name, len(m), backend.Live, backend.Peak, job.columns, err)
			}
		}
	}
}

func TestLabelJobsGiveTheSameBitsOnAnyThreadsAndTier(t *testing.T) {
	defer func(tier kernel.Tier) { _ = kernel.Use(tier) }(kernel.Active())
	m, control := twoBlocks(777, 0.02, 0.01, 3), sdpControl
	control.Gap = 1e-4
	for name, job := range labelJobs(len(m), control) {
		var want []float64
		for i, tier := range append(kernel.Available(), kernel.Active()) {
			e, err := engine.NewLone(len(m), i+1)
			if err != nil {
				t.Fatal(err)
			}
			loaded, err := e.Adopt(t.Context(), m.Rows)
			if err := errors.Join(err, kernel.Use(tier)); err != nil {
				t.Fatal(err)
			}
			rig := enginetest.Rig{Engine: e, Space: linalg.NewSpace(t.Context(), e, 1)}
			labels, value, err := job.run(rig.Space, analysis.Graph{Stats: loaded.Stats})
			if err != nil {
				t.Fatal(err)
			}
			if got := append(getColumn(t, rig, labels), value); want == nil {
				want = got
			} else if !slices.Equal(got, want) {
				t.Errorf("%s differs on %d threads with the %s kernels", name, i+1, tier)
			}
		}
	}
}
