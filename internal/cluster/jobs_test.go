package cluster_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/pkg/graph/formats"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func small() *geospecv1.JobSpec { return spectrum(modelSpec("sphere", 600, 5, 40), "", "", 2) }

func wantError(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (%s), want %s with %q", err, status.Code(err), code, text)
	}
}

func TestJobsQueueAndCanBeCancelled(t *testing.T) {
	h, ctx := start(t, setup{workers: 2}), t.Context()
	starved := ok(h.api.Submit(ctx, small(), &geospecv1.Placement{MinWorkers: 3}))(t)
	h.awaitState(t, starved.GetId(), func(j *geospecv1.Job) bool { return strings.Contains(j.GetReason(), "needs 3") })
	large := func(k uint32) *geospecv1.JobSpec { return spectrum(modelSpec("sphere", 3_000_000, 64, 1), "", "", k) }
	running, next := ok(h.api.Submit(ctx, large(1), nil))(t), ok(h.api.Submit(ctx, large(2), nil))(t)
	h.awaitState(t, next.GetId(), waitsFor("busy with job "+running.GetId()+" (place 1 in the queue)"))
	passing := h.run(t, small(), nil)
	wantError(t, h.api.Delete(ctx, running.GetId()), codes.FailedPrecondition, "cancel it first")

	ok(h.api.Cancel(ctx, running.GetId()))(t)
	h.awaitState(t, next.GetId(), func(j *geospecv1.Job) bool { return j.GetProgress() != nil })
	ok(h.api.Cancel(ctx, next.GetId()))(t)
	ok(h.api.Cancel(ctx, passing.GetId()))(t)
	var states []string
	conn := ok(rpc.Dial(h.Address))(t)
	defer conn.Close()
	for token := ""; len(states) == 0 || token != ""; {
		page := ok(geospecv1.NewJobServiceClient(conn).ListJobs(ctx, &geospecv1.ListJobsRequest{PageSize: 3, PageToken: token}))(t)
		for _, j := range page.GetJobs() {
			states = append(states, strings.TrimPrefix(j.GetState().String(), "JOB_STATE_"))
		}
		token = page.GetNextPageToken()
	}
	if want := []string{"QUEUED", "CANCELLED", "CANCELLED", "SUCCEEDED"}; !slices.Equal(states, want) {
		t.Errorf("the jobs are %v, want %v", states, want)
	}
}

func TestBadRequestsAreRefusedAndNotRecorded(t *testing.T) {
	h, ctx := start(t, setup{workers: 2, memory: 200e6, ceiling: 400e6}), t.Context()
	for text, spec := range map[string]*geospecv1.JobSpec{
		"needs a source": nil,
		"needs a task":   modelSpec("sphere", 100, 3, 5),
		"torus":          generate(modelSpec("torus", 100, 3, 5)),
		"k must be":      spectrum(modelSpec("sphere", 100, 3, 5), "", "", 101),
		"may use 400 MB": embed(modelSpec("sphere", 1_000_000, 32, 200)),
	} {
		_, err := h.api.Submit(ctx, spec, nil)
		wantError(t, err, codes.InvalidArgument, text)
	}
	_, err := h.api.Submit(ctx, generate(&geospecv1.JobSpec{Source: &geospecv1.JobSpec_Graph{
		Graph: &geospecv1.GraphSource{Dataset: "../records"},
	}}), nil)
	wantError(t, err, codes.NotFound, "not in the store")
	_, err = h.api.Wait(ctx, "nonesuch", nil)
	wantError(t, err, codes.NotFound, "nonesuch")
	if jobs := ok(h.api.List(ctx))(t); len(jobs) != 0 {
		t.Errorf("%d jobs were recorded", len(jobs))
	}
}

func TestAJobThatStopsShortFailsAndKeepsItsResult(t *testing.T) {
	h := start(t, setup{workers: 2})
	spec := h.endless(t)
	spec.Solver = &geospecv1.Solver{MaxIterations: new(uint32(3))}
	j, err := h.api.Wait(t.Context(), ok(h.api.Submit(t.Context(), spec, nil))(t).GetId(), nil)
	if err == nil || !strings.Contains(err.Error(), "not converged") || j.GetResult().GetSpectrum().GetConverged() {
		t.Fatalf("got %v", err)
	}
	if rows, _ := ok(h.api.Matrix(t.Context(), j, "eigenvectors"))(t).Dims(); rows != 30_001 {
		t.Errorf("the eigenvectors have %d rows", rows)
	}
}

func TestAnAmbiguousPairIsNamed(t *testing.T) {
	h := start(t, setup{workers: 3})
	file := strings.NewReader(weightedEdges(1000, 5000) + "7001 7000 1\n7000 7001 2\n")
	source := ok(h.api.UploadGraph(t.Context(), file, "test.edges", formats.Options{}))(t)
	spec := generate(&geospecv1.JobSpec{Source: &geospecv1.JobSpec_Graph{Graph: source}})
	_, err := h.api.Wait(t.Context(), ok(h.api.Submit(t.Context(), spec, nil))(t).GetId(), nil)
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "7001") || !strings.Contains(err.Error(), "--symmetrize") {
		t.Errorf("got %v", err)
	}
}

func TestUploadsAreWholeOrAbsentAndGoWithTheirLastJob(t *testing.T) {
	h, ctx := start(t, setup{workers: 2}), t.Context()
	staged := stageGraph(t, weightedEdges(2000, 80_000))
	body := ok(io.ReadAll(staged.Body()))(t)
	damaged := slices.Clone(body)
	damaged[len(damaged)-1]++
	for name, broken := range map[string]io.Reader{
		"cut short": bytes.NewReader(body[:len(body)-1]),
		"damaged":   bytes.NewReader(damaged),
		"abandoned": io.MultiReader(bytes.NewReader(body[:len(body)-1]), iotest.ErrReader(errors.New("disk fault"))),
	} {
		if _, err := h.api.Upload(ctx, staged.Encoded, broken); err == nil {
			t.Errorf("an upload that was %s was accepted", name)
		}
		_, err := h.api.Submit(ctx, generate(graphSpec(staged)), nil)
		wantError(t, err, codes.NotFound, "not in the store")
		if files := h.storedFiles(t); name != "abandoned" && len(files) > 0 {
			t.Errorf("an upload that was %s left %v", name, files)
		}
	}

	if first, second := h.upload(t, staged), h.upload(t, staged); !first || second {
		t.Errorf("the data was sent: %t, then %t", first, second)
	}
	a, b := h.run(t, generate(graphSpec(staged)), nil), h.run(t, generate(graphSpec(staged)), nil)
	want := h.download(t, a)
	if err := h.api.Delete(ctx, a.GetId()); err != nil {
		t.Fatal(err)
	}
	want.compare(t, h.download(t, b), "after deleting a job on the same data")
	if err := h.api.Delete(ctx, b.GetId()); err != nil {
		t.Fatal(err)
	}
	if files := h.storedFiles(t); len(files) > 0 {
		t.Errorf("deleting the jobs left %v", files)
	}
}

func TestADataFolderKeepsResultsAndTheQueue(t *testing.T) {
	data, ctx := t.TempDir(), t.Context()
	first := start(t, setup{workers: 1, data: data})
	if _, err := cluster.Start(ctx, cluster.Config{Data: data}); err == nil || !strings.Contains(err.Error(), "another geospec") {
		t.Errorf("a second cluster in the folder gave %v", err)
	}
	finished := first.run(t, small(), nil)
	want := first.download(t, finished)
	waiting := ok(first.api.Submit(ctx, small(), &geospecv1.Placement{MinWorkers: 2}))(t)
	running := ok(first.api.Submit(ctx, first.endless(t), nil))(t)
	first.awaitState(t, running.GetId(), solving)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	second := start(t, setup{workers: 2, data: data})
	want.compare(t, second.download(t, ok(second.api.Get(ctx, finished.GetId()))(t)), "a result from before the restart")
	second.awaitState(t, running.GetId(), solving)
	ok(second.api.Cancel(ctx, running.GetId()))(t)
	want.compare(t, second.download(t, ok(second.api.Wait(ctx, waiting.GetId(), nil))(t)), "a job queued before the restart")
}

func TestAStoreServesOneClusterAndKeepsWhatIsNotItsOwn(t *testing.T) {
	data, long := t.TempDir(), time.Now().Add(-48*time.Hour)
	users := filepath.Join(data, "store", "datasets", "cora")
	orphan := filepath.Join(data, "store", "datasets", strings.Repeat("a", 64))
	for _, folder := range []string{users, orphan} {
		err := cmp.Or(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "000000"), nil, 0o600), os.Chtimes(folder, long, long))
		if err != nil {
			t.Fatal(err)
		}
	}
	h := start(t, setup{workers: 1, data: data})
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	ok(os.Stat(filepath.Join(users, "000000")))(t)
	ok(os.Stat(filepath.Join(orphan, "000000")))(t)

	if err := os.RemoveAll(filepath.Join(data, "records")); err != nil {
		t.Fatal(err)
	}
	if _, err := cluster.Start(t.Context(), cluster.Config{Data: data}); !fault.IsInput(err) || !strings.Contains(err.Error(), "another etcd") {
		t.Errorf("a new etcd with the old store gave %v", err)
	}
}

func TestAJobSaysWhyItCannotUseAWorker(t *testing.T) {
	h := start(t, setup{workers: 1, workerStore: t.TempDir()})
	h.awaitState(t, ok(h.api.Submit(t.Context(), small(), nil))(t).GetId(), waitsFor("--store is not the coordinator's"))
}
