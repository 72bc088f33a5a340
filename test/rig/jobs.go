//go:build chaos || s3

package rig

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/output/results"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// specs cover every task and source. Each takes up to a second of one core.
var specs = map[string]string{
	"generate-sphere":     `generate {} model { kind: "sphere" n: 40000 d: 64 degree: 60 }`,
	"generate-file":       `generate {} graph { file: "g.edges" }`,
	"spectrum-gaussian":   `spectrum { k: 2 which: "both" } solver { tol: 1e-5 } model { kind: "gaussian" n: 16000 d: 48 degree: 30 }`,
	"spectrum-er-density": `spectrum { k: 1 density: true } model { kind: "erdos-renyi" n: 4000 degree: 12 }`,
	"spectrum-file":       `spectrum { k: 5 operator: "centered" which: "magnitude" } graph { file: "g.edges" }`,
	"spectrum-vectors":    `spectrum { k: 4 operator: "normalized" } vectors { file: "v.csv" degree: 30 }`,
	"embed-sphere":        `embed {} model { kind: "sphere" n: 12000 d: 17 degree: 60 }`,
	"communities-mixture": `communities {} model { kind: "mixture" n: 12000 d: 32 degree: 60 mu: 0.5 }`,
	"communities-vectors": `communities { estimator: "spectral" } vectors { file: "v.csv" degree: 20 }`,
	"maxcut-er":           `maxcut {} solver { gap: 3e-2 } model { kind: "erdos-renyi" n: 16000 degree: 20 }`,
	"maxcut-file":         `maxcut {} solver { gap: 1e-1 } graph { file: "g.edges" }`,
	"sync-sphere":         `sync { trials: 4 } solver { tol: 1e-2 } model { kind: "sphere" n: 4000 d: 64 degree: 40 }`,
}

// Job is a spec, its data, and what a run in one process makes of them.
type Job struct {
	Name string
	Spec *geospecv1.JobSpec
	Data *dataset.Staged // nil for a model

	Brief *Job // a much shorter job on the same data

	local func() (bits, error)
}

// bits is all of a job's output that its spec decides: the result's JSON, and a hash
// of each array.
type bits map[string][]byte

// Jobs returns jobs of every task and source, in order of name.
func Jobs(t testing.TB) []*Job {
	t.Helper()
	graph, vectors := stage(t)
	brief := map[*dataset.Staged]*Job{
		nil:     newJob(t, "brief-model", `spectrum { k: 1 } model { kind: "erdos-renyi" n: 500 degree: 10 }`, graph, vectors),
		graph:   newJob(t, "brief-file", `generate {} graph { file: "g.edges" }`, graph, vectors),
		vectors: newJob(t, "brief-vectors", `generate {} vectors { file: "v.csv" degree: 2 }`, graph, vectors),
	}
	var jobs []*Job
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		j := newJob(t, name, specs[name], graph, vectors)
		j.Brief = brief[j.Data]
		jobs = append(jobs, j)
	}
	return jobs
}

func newJob(t testing.TB, name, spec string, graph, vectors *dataset.Staged) *Job {
	j := &Job{Name: name, Spec: &geospecv1.JobSpec{}}
	if err := prototext.Unmarshal([]byte(spec), j.Spec); err != nil {
		t.Fatal(err)
	}
	if source := j.Spec.GetGraph(); source != nil {
		j.Data, source.Dataset = graph, graph.ID
	} else if source := j.Spec.GetVectors(); source != nil {
		j.Data, source.Dataset = vectors, vectors.ID
	}
	j.local = sync.OnceValues(func() (bits, error) { return j.runLocally(t.Context()) })
	return j
}

func stage(t testing.TB) (graph, vectors *dataset.Staged) {
	const vertices, edges, rows, dim = 12_000, 300_000, 12_000, 24
	var edgeList, table strings.Builder
	r := rand.New(rand.NewPCG(1, 1))
	for range edges {
		a, b := r.IntN(vertices), r.IntN(1+r.IntN(vertices))
		fmt.Fprintln(&edgeList, min(a, b), max(a, b), r.ExpFloat64())
	}
	for i := range rows {
		for range dim - 1 {
			fmt.Fprint(&table, float32(r.NormFloat64()), ",")
		}
		fmt.Fprintln(&table, float32(r.NormFloat64())+float32(i%2*2-1))
	}
	graph, err := dataset.StageGraph(t.Context(), dataset.Input{Reader: strings.NewReader(edgeList.String()), Name: "g.edges"}, dataset.GraphOptions{})
	if err == nil {
		vectors, err = dataset.StageVectors(t.Context(), dataset.Input{Reader: strings.NewReader(table.String()), Name: "v.csv"}, true)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = graph.Close(), vectors.Close() })
	return graph, vectors
}

func (j *Job) runLocally(ctx context.Context) (bits, error) {
	plan, err := job.Resolve(ctx, proto.CloneOf(j.Spec), func(context.Context, string) (*dataset.Dataset, error) { return j.Data.Dataset, nil })
	if err != nil {
		return nil, err
	}
	machine, err := job.NewLocal(plan, job.Capacity{Bytes: 4 << 30, Threads: 1}, "")
	if err != nil {
		return nil, err
	}
	defer machine.Close()
	outcome, err := plan.Run(ctx, machine, true, func(*geospecv1.Progress) {})
	if err != nil {
		return nil, err
	}
	return collect(outcome.Result, outcome.Arrays, func(name string) (io.ReadCloser, error) { return machine.OpenArray(ctx, name) })
}

func collect(result *geospecv1.Result, arrays []*geospecv1.Array, open func(string) (io.ReadCloser, error)) (bits, error) {
	if result == nil {
		return nil, errors.New("the job has no result")
	}
	result = proto.CloneOf(result)
	result.Timings, result.Run = nil, nil
	text, err := results.JSON(result)
	if err != nil {
		return nil, err
	}
	found := bits{"result": text}
	for _, array := range arrays {
		r, err := open(array.GetName())
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, r)
		if err = errors.Join(err, r.Close()); err != nil {
			return nil, fmt.Errorf("reading %s: %w", array.GetName(), err)
		}
		found[array.GetName()] = fmt.Appendf(nil, "%d x %d of %s, SHA-256 %x", array.GetRows(), array.GetColumns(), array.GetEncoding(), hash.Sum(nil))
	}
	return found, nil
}

// Prepare does the run in one process now, which Check would otherwise do.
func (j *Job) Prepare() error {
	if _, err := j.local(); err != nil {
		return fmt.Errorf("%s in one process: %w", j.Name, err)
	}
	return nil
}

// Upload gives the cluster the job's data, if it has any.
func (j *Job) Upload(ctx context.Context, api *client.Client) (err error) {
	if j.Data != nil {
		_, err = api.Upload(ctx, j.Data.Encoded, j.Data.Body())
	}
	return err
}

// Check downloads what a cluster has made of the job, and says where that differs
// from the run in one process.
func (j *Job) Check(ctx context.Context, api *client.Client, ended *geospecv1.Job) error {
	if err := errors.Join(client.Failure(ended), j.Prepare()); err != nil {
		return err
	}
	want, _ := j.local()
	got, err := collect(ended.GetResult(), ended.GetArrays(), func(name string) (io.ReadCloser, error) { return api.OpenArray(ctx, ended.GetId(), name) })
	if err != nil {
		return err
	}
	if len(got) != len(want) {
		err = fmt.Errorf("%s has %d arrays, and %d in one process", j.Name, len(got)-1, len(want)-1)
	}
	for name := range want {
		if !bytes.Equal(got[name], want[name]) {
			err = errors.Join(err, fmt.Errorf("the %s of %s is\n%s\nand in one process\n%s", name, j.Name, got[name], want[name]))
		}
	}
	return err
}
