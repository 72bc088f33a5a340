//go:build load && linux

// Package load sends many small jobs to a cluster of real processes. Run it with make load.
package load

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var (
	jobs    = flag.Int("jobs", 1000, "how many jobs to run")
	clients = flag.Int("clients", 20, "how many clients send them at once")
)

const (
	allowedGrowth = 1.2
	settle        = 10 * time.Second // of idleness before each measurement
	seeds         = 5
)

// sample is a job, and what a run in this process makes of it.
type sample struct {
	spec   *geospecv1.JobSpec
	data   *dataset.Staged
	result *geospecv1.Result
	arrays [sha256.Size]byte
}

func samples(t *testing.T) (all []sample) {
	t.Helper()
	var edges strings.Builder
	for i := range 600 {
		fmt.Fprintf(&edges, "%d %d\n%d %d\n", i, (i+1)%600, i, (i*i+7)%600)
	}
	data := must(dataset.StageGraph(t.Context(), dataset.Input{Reader: strings.NewReader(edges.String()), Name: "a.edges"}, dataset.GraphOptions{}))
	t.Cleanup(func() { _ = data.Close() })
	const sphere = `model {kind: "sphere" n: 600 d: 4 degree: 30} `
	for seed := range seeds {
		for _, text := range []string{
			sphere + `generate {}`,
			sphere + `embed {}`,
			sphere + `maxcut {} solver {gap: 0.01}`,
			sphere + `sync {trials: 0}`,
			`model {kind: "mixture" n: 600 d: 4 degree: 60 mu: 1} communities {estimator: "spectral"}`,
			fmt.Sprintf(`graph {dataset: %q} spectrum {k: 2}`, data.ID),
		} {
			s := sample{spec: &geospecv1.JobSpec{}, data: data}
			if err := prototext.Unmarshal(fmt.Appendf(nil, "%s seed: %d", text, seed), s.spec); err != nil {
				t.Fatal(err)
			}
			plan := must(job.Resolve(t.Context(), s.spec, func(context.Context, string) (*dataset.Dataset, error) { return data.Dataset, nil }))
			machine := must(job.NewLocal(plan, job.Capacity{Bytes: 1 << 30, Threads: 1}, t.TempDir()))
			outcome := must(plan.Run(t.Context(), machine, true, func(*geospecv1.Progress) {}))
			s.result = comparablePart(outcome.Result)
			s.arrays = must(digest(outcome.Arrays, func(name string) (io.ReadCloser, error) { return machine.OpenArray(t.Context(), name) }))
			_ = machine.Close()
			all = append(all, s)
		}
	}
	return all
}

// comparablePart leaves out what depends on the run, or on the build.
func comparablePart(result *geospecv1.Result) *geospecv1.Result {
	result.Run, result.Timings, result.Spec.Version = nil, nil, ""
	return result
}

func digest(arrays []*geospecv1.Array, open func(name string) (io.ReadCloser, error)) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	for _, array := range arrays {
		r, err := open(array.GetName())
		if err != nil {
			return sum, err
		}
		_, err = io.Copy(hash, r)
		if _ = r.Close(); err != nil {
			return sum, err
		}
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

func (s sample) run(ctx context.Context, api *client.Client) error {
	if s.spec.GetGraph() != nil {
		if _, err := api.Upload(ctx, s.data.Encoded, s.data.Body()); err != nil {
			return err
		}
	}
	j, err := api.Submit(ctx, s.spec, nil)
	if err != nil {
		return err
	}
	if j, err = api.Wait(ctx, j.GetId(), nil); err != nil {
		return err
	}
	arrays, err := digest(j.GetArrays(), func(name string) (io.ReadCloser, error) { return api.OpenArray(ctx, j.GetId(), name) })
	if err == nil && (arrays != s.arrays || !proto.Equal(comparablePart(j.GetResult()), s.result)) {
		return fmt.Errorf("job %s differs from a run in one process of %v", j.GetId(), s.spec)
	}
	return err
}

// flood runs so many jobs. Half of the clients go through the standby.
func flood(t *testing.T, servers []string, all []sample, count int) {
	t.Helper()
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(t.Context())
	for i := range *clients {
		group.Go(func() error {
			api := must(client.New(servers[i%len(servers)]))
			defer api.Close()
			for n := int(taken.Add(1)); n <= count; n = int(taken.Add(1)) {
				if err := all[n%len(all)].run(ctx, api); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestManySmallJobs(t *testing.T) {
	all := samples(t)
	processes, servers := startCluster(t, 2)
	measure := func() (found []memory) {
		time.Sleep(settle)
		for _, p := range processes {
			found = append(found, p.memory())
		}
		return found
	}
	fresh := measure()
	flood(t, servers, all, len(all))
	warm, start := measure(), time.Now()
	flood(t, servers, all, *jobs)
	fmt.Printf("%d jobs from %d clients gave the bits of a run in one process, in %.0f s.\n", *jobs, *clients, time.Since(start).Seconds())
	end := measure()

	api := must(client.New(servers[0]))
	defer api.Close()
	if listed := must(api.List(t.Context())); len(listed) != len(all)+*jobs {
		t.Errorf("%d requests made %d jobs", len(all)+*jobs, len(listed))
	}

	fmt.Printf("Memory in MiB when idle: fresh from start-up, warm after %d jobs, and at the end.\n", len(all))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tresident: fresh\twarm\tend\tpeak\tend/fresh\tend/warm\tanonymous: fresh\twarm\tend\t")
	for i, p := range processes {
		f, w, e := fresh[i], warm[i], end[i]
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\t%.2f\t%.2f\t%.1f\t%.1f\t%.1f\t\n", p.name,
			f.resident, w.resident, e.resident, e.peak, e.resident/f.resident, e.resident/w.resident, f.anonymous, w.anonymous, e.anonymous)
		// etcd is shown and not judged: it now holds the jobs, and its log of recent writes.
		if p.name != "etcd" && e.resident > allowedGrowth*f.resident {
			t.Errorf("%s has grown by more than %.0f %%", p.name, 100*(allowedGrowth-1))
		}
	}
	_ = table.Flush()
}
