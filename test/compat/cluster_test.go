//go:build compat

package compat

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/engine"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var finishedJobs = map[string]string{
	"generate":    "generate --model mixture --n 900 --d 8 --degree 20 --mu 0.5",
	"spectrum":    "spectrum --vectors vectors.csv --normalize --degree 20 --k 4 --density",
	"embed":       "embed --graph network.edges --largest-component",
	"refined":     "embed --model sphere --n 900 --d 4 --degree 40",
	"communities": "communities --graph network.edges --labels labels.csv",
	"maxcut":      "maxcut --model erdos-renyi --n 600 --degree 8 --gap 1e-3",
	"sync":        "sync --model gaussian --n 600 --d 16 --degree 40 --trials 32", // too large a result for etcd
	"unconverged": "spectrum --model erdos-renyi --n 900 --degree 8 --max-iterations 3",
}

const (
	// With a checkpoint before each of its hundreds of batches, this is far from its end
	// at the first.
	runningJob = "spectrum --model sphere --n 20000 --d 64 --degree 10 --k 48 --which smallest"
	waitingJob = "embed --graph network.edges --dim 2"
)

// cluster is a geospec up of one build, on the folder that both use.
type cluster struct {
	*user
	server
	api *client.Client
}

func (u *user) cluster(build, flags string) cluster {
	c := cluster{user: u, server: u.up(build + " up --data data --threads 1 " + flags)}
	var err error
	c.api, err = client.New(c.server.address)
	u.check(err)
	u.Cleanup(func() { _ = c.api.Close() })
	return c
}

func (c cluster) command(build, args string) string {
	c.Helper()
	return strings.TrimSpace(c.run("%s %s --server %s", build, args, c.server.address))
}

// ended waits for a job, which need only have a result.
func (c cluster) ended(id string) *geospecv1.Job {
	c.Helper()
	j, err := c.api.Wait(c.Context(), id, nil)
	if j.GetResult() == nil {
		c.Fatalf("job %s has no result: %v", id, err)
	}
	return j
}

// bytes returns a job as the API encodes it, and then its arrays.
func (c cluster) bytes(j *geospecv1.Job) []byte {
	all, err := proto.MarshalOptions{Deterministic: true}.Marshal(j)
	c.check(err)
	for _, array := range j.GetArrays() {
		r, err := c.api.OpenArray(c.Context(), j.GetId(), array.GetName())
		c.check(err)
		data, err := io.ReadAll(r)
		c.check(errors.Join(err, r.Close()))
		all = append(all, data...)
	}
	return all
}

// storedJob is what the released cluster gave for a job.
type storedJob struct {
	*geospecv1.Job
	bytes []byte
}

func TestAReleasedClustersData(t *testing.T) {
	u := newUser(t)
	old, stored := u.cluster(released, "--workers 2"), make(map[string]storedJob)
	for name, command := range finishedJobs {
		j := old.ended(old.command(released, command+" --detach --min-workers 2 --max-workers 2"))
		stored[name] = storedJob{j, old.bytes(j)}
		if name != "unconverged" {
			old.command(released, "jobs fetch "+j.GetId()+" --out before/"+name)
		}
	}
	old.stop()
	running, waiting := leaveUnfinished(u)

	now := u.cluster(current, "--workers 3")
	for id, command := range map[string]string{running: runningJob, waiting: waitingJob} {
		now.checkFinishes(id, command)
	}
	for name, was := range stored {
		if j := now.ended(was.GetId()); !bytes.Equal(now.bytes(j), was.bytes) {
			t.Errorf("the %s job or its arrays have changed: it was\n%v\nand is\n%v", name, was.Job, j)
		}
		if name != "unconverged" {
			now.checkFetches(name, was.Job)
		}
		now.checkRunsAgain(name, was.GetResult())
	}

	// A file that the cluster has is read into the same dataset.
	got := u.parse(now.command(current, "generate --graph network.edges --json")).GetSpec().GetGraph()
	if want := stored["communities"].GetSpec().GetGraph(); !proto.Equal(got, want) {
		t.Errorf("the file is now the source %v, and was %v", got, want)
	}

	// Once their records have been copied, the released jobs outlive etcd.
	u.await(func() error {
		for name, was := range stored {
			if found, _ := filepath.Glob(filepath.Join(u.dir, "data/store/jobs", was.GetId(), "*/record.s1")); len(found) == 0 {
				return errors.New("the record of the " + name + " job has no copy")
			}
		}
		if report := u.run("%s store verify --store data/store", current); strings.Contains(report, "unchecked") {
			return errors.New("some arrays have no checksums: " + report)
		}
		return nil
	})
	now.stop()
	u.check(os.RemoveAll(filepath.Join(u.dir, "data/records")))
	u.run("%s store recover --data data", current)
	now = u.cluster(current, "--workers 1")
	for name, was := range stored {
		if !bytes.Equal(now.bytes(now.ended(was.GetId())), was.bytes) {
			t.Errorf("the %s job or its arrays have changed in their recovery", name)
		}
	}
}

// leaveUnfinished stops a released cluster with one job past a checkpoint, and one that
// has not begun.
func leaveUnfinished(u *user) (running, waiting string) {
	old := u.cluster(released, "--workers 2 --checkpoint-every 1ns")
	waiting = old.command(released, waitingJob+" --detach --min-workers 3")
	running = old.command(released, runningJob+" --detach")
	u.await(func() error {
		j, err := old.api.Get(u.Context(), running)
		if err == nil && j.GetProgress().GetCheckpoints() < 2 {
			err = errors.New("the job has no checkpoints")
		}
		return err
	})
	old.stop()
	if found, _ := filepath.Glob(filepath.Join(u.dir, "data/store/jobs", running, "saved/checkpoint-*/manifest")); len(found) == 0 {
		u.Fatal("the released cluster has left no checkpoint")
	}
	return running, waiting
}

// checkFinishes expects of an unfinished job the result of the current build alone.
func (c cluster) checkFinishes(id, command string) {
	c.command(current, "jobs watch "+id)
	c.command(current, "jobs fetch "+id+" --out resumed/"+id)
	want, got := c.parse(c.run("geospec %s --json --out fresh/%s", command, id)), c.ended(id).GetResult()
	want.Timings, want.Run = got.GetTimings(), got.GetRun()
	if !proto.Equal(got, want) {
		c.Errorf("%s ends with\n%v\nand afresh with\n%v", command, got, want)
	}
	c.sameFiles("fresh/"+id, "resumed/"+id, "*.npy")
}

// checkFetches expects the same files as before from either build's command. The
// current one may draw other figures, and print fields that results have gained.
func (c cluster) checkFetches(name string, j *geospecv1.Job) {
	for _, build := range []string{released, current} {
		c.command(build, "jobs fetch "+j.GetId()+" --out "+build+"/"+name)
	}
	c.sameFiles("before/"+name, released+"/"+name, "*")
	c.sameFiles("before/"+name, current+"/"+name, "*.npy", "*.mtx", "vertices.csv", "embedding.csv")
	if got := c.parse(c.read(current, name, "result.json")); !proto.Equal(got, j.GetResult()) {
		c.Errorf("the %s job's result.json holds %v, want %v", name, got, j.GetResult())
	}
}

// checkRunsAgain submits a released result's own spec, on the datasets stored with it.
func (c cluster) checkRunsAgain(name string, was *geospecv1.Result) {
	j, err := c.api.Submit(c.Context(), was.GetSpec(), nil)
	if err != nil {
		c.Errorf("the %s job's own spec: %v", name, err)
		return
	}
	j = c.ended(j.GetId())
	if got := j.GetResult(); got.GetGraph().GetDigest() != was.GetGraph().GetDigest() || got.GetSpec().GetNumerics() != engine.Numerics {
		c.Errorf("the %s job's own spec gives %v, and gave %v", name, got, was)
	}
	if err := client.Failure(j); err != nil && name != "unconverged" {
		c.Errorf("the %s job's own spec: %v", name, err)
	}
}
