package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/geospec/geospec/internal/etcdtest"
	"github.com/geospec/geospec/internal/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// wantField checks an error's code, and the field in its message and its details.
func wantField(t *testing.T, err error, code codes.Code, field string) {
	t.Helper()
	s, named := status.Convert(err), ""
	for _, detail := range s.Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok {
			named = bad.GetFieldViolations()[0].GetField()
		}
	}
	if s.Code() != code || named != field || !strings.HasPrefix(s.Message(), field+": ") {
		t.Errorf("got %s for %q (%s), want %s for %q", s.Code(), named, s.Message(), code, field)
	}
}

func TestABadRequestNamesItsField(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n, staged := r.coordinator(Config{}), r.ring(5)
	_, err := r.client(n.address).Upload(ctx, staged.Encoded, staged.Body())
	r.check(err)
	const model = `model {kind: "sphere" n: 100 d: 3 degree: 5} `
	graph := fmt.Sprintf(`graph {dataset: %q} `, staged.ID)
	for _, c := range []struct{ field, spec, rest string }{
		{"spec.source", `generate {}`, ""},
		{"spec.task", model, ""},
		{"spec.model.kind", `model {kind: "torus" n: 9 p: 0.1} generate {}`, ""},
		{"spec.model.n", `model {kind: "sphere" n: 1 d: 3 p: 0.1} generate {}`, ""},
		{"spec.model.d", `model {kind: "sphere" n: 9 d: 1 p: 0.1} generate {}`, ""},
		{"spec.model.p", `model {kind: "sphere" n: 9 d: 3 p: 2} generate {}`, ""},
		{"spec.model.degree", `model {kind: "sphere" n: 9 d: 3 degree: 20} generate {}`, ""},
		{"spec.model.mu", `model {kind: "sphere" n: 9 d: 3 p: 0.1 mu: 1} generate {}`, ""},
		{"spec.graph.symmetrize", strings.Replace(graph, "}", ` symmetrize: "min"}`, 1) + `generate {}`, ""},
		{"spec.vectors.dataset", strings.Replace(graph, "graph", "vectors", 1) + `generate {}`, ""},
		{"spec.spectrum.k", model + `spectrum {k: 101}`, ""},
		{"spec.spectrum.which", model + `spectrum {which: "some"}`, ""},
		{"spec.spectrum.operator", graph + `spectrum {operator: "residual"}`, ""},
		{"spec.embed.dim", graph + `embed {dim: 6}`, ""},
		{"spec.embed.estimator", model + `embed {estimator: "best"}`, ""},
		{"spec.embed.regularize", graph + `embed {regularize: -1}`, ""},
		{"spec.communities.estimator", model + `communities {estimator: "best"}`, ""},
		{"spec.communities.labels_dataset", graph + fmt.Sprintf(`communities {labels_dataset: %q}`, staged.ID), ""},
		{"spec.sync.trials", model + `sync {trials: 1000000}`, ""},
		{"spec.solver.tol", model + `embed {} solver {tol: 2}`, ""},
		{"spec.solver.tol", model + `maxcut {} solver {tol: 0.1}`, ""},
		{"spec.solver.gap", model + `maxcut {} solver {gap: 0}`, ""},
		{"spec.solver.max_rank", model + `sync {} solver {max_rank: 8}`, ""},
		{"spec.solver.max_iterations", model + `spectrum {} solver {max_iterations: 0}`, ""},
		{"spec.solver.time_limit_seconds", model + `spectrum {} solver {time_limit_seconds: -1}`, ""},
		{"placement.min_workers", model + `generate {}`, `placement {min_workers: 3 max_workers: 2}`},
		{"request_id", model + `generate {}`, `request_id: "a/b"`},
	} {
		request := &geospecv1.CreateJobRequest{}
		r.check(prototext.Unmarshal([]byte("spec {"+c.spec+"} "+c.rest), request))
		_, err := n.jobs.CreateJob(ctx, request)
		if wantField(t, err, codes.InvalidArgument, c.field); strings.HasPrefix(rpc.Plain(err).Error(), c.field+":") {
			t.Errorf("a user of the command line would read %q", rpc.Plain(err))
		}
	}
	_, err = n.jobs.CreateJob(ctx, &geospecv1.CreateJobRequest{Spec: onGraph(r.ring(6))})
	wantField(t, err, codes.NotFound, "spec.graph.dataset")
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	n := r.coordinator(Config{})
	api := r.client(n.address)
	var made []*geospecv1.Job
	for i := range 8 { // the odd ones are max cuts, and every third is cancelled
		spec := tiny()
		if i%2 == 1 {
			spec.Task = &geospecv1.JobSpec_Maxcut{Maxcut: &geospecv1.MaxCutTask{}}
		}
		j, err := api.Submit(ctx, spec, nil)
		if made = append(made, j); i%3 == 0 {
			_, err = api.Cancel(ctx, j.GetId())
		}
		r.check(err)
	}
	fifth := made[5].GetCreateTime().AsTime().Format(time.RFC3339Nano)
	for filter, want := range map[string]string{
		"":                               "01234567",
		"state = QUEUED":                 "12457",
		"state=JOB_STATE_CANCELLED":      "036",
		`state != "cancelled"`:           "12457",
		"state = RUNNING":                "",
		"task = maxcut":                  "1357",
		`create_time >= "` + fifth + `"`: "567",
		"create_time < " + fifth:         "01234",
		"task != maxcut AND state = FAILED OR state = QUEUED":     "24",
		"(state = QUEUED OR task = maxcut) AND state = CANCELLED": "3",
	} {
		for _, size := range []int32{1, 2, 0} {
			got, request := "", &geospecv1.ListJobsRequest{Filter: filter, PageSize: size}
			for more := true; more; more = request.GetPageToken() != "" {
				page, err := n.jobs.ListJobs(ctx, request)
				if r.check(err); size > 0 && len(page.GetJobs()) > int(size) {
					t.Errorf("a page of %d has %d jobs", size, len(page.GetJobs()))
				}
				for _, j := range page.GetJobs() {
					got += fmt.Sprint(slices.IndexFunc(made, func(m *geospecv1.Job) bool { return m.GetId() == j.GetId() }))
				}
				request.PageToken = page.GetNextPageToken()
			}
			if got != want {
				t.Errorf("%q in pages of %d gives %q, want %q", filter, size, got, want)
			}
		}
	}

	page, err := n.jobs.ListJobs(ctx, &geospecv1.ListJobsRequest{PageSize: 1})
	r.check(err)
	r.check(api.Delete(ctx, made[0].GetId()))
	next, err := n.jobs.ListJobs(ctx, &geospecv1.ListJobsRequest{PageToken: page.GetNextPageToken()})
	if err != nil || len(next.GetJobs()) != 7 {
		t.Errorf("the page after a deleted job has %d jobs, %v", len(next.GetJobs()), err)
	}
	for field, requests := range map[string][]*geospecv1.ListJobsRequest{
		"page_size":  {{PageSize: -1}},
		"page_token": {{PageToken: made[1].GetId()}, {PageToken: "?"}, {PageToken: page.GetNextPageToken(), Filter: "task = embed"}},
		"filter": {
			{Filter: "state"}, {Filter: "state = DONE"}, {Filter: "state = UNSPECIFIED"}, {Filter: "state < FAILED"}, {Filter: "task = model"},
			{Filter: "id = 1"}, {Filter: "create_time > today"}, {Filter: "task = embed AND"}, {Filter: "task = embed and task = sync"},
			{Filter: "(task = embed AND state = QUEUED) OR task = sync"},
		},
	} {
		for _, request := range requests {
			_, err := n.jobs.ListJobs(ctx, request)
			wantField(t, err, codes.InvalidArgument, field)
		}
	}
}

func TestWorkersShowTheirShards(t *testing.T) {
	shards := []*geospecv1.ShardRange{{First: 2, End: 5}}
	q := &queue{
		workers: []*geospecv1.Worker{{Id: "idle"}, {Id: "busy"}},
		jobs: []*entry{{id: "waiting"}, {id: "running", progress: &geospecv1.Progress{
			Shares: []*geospecv1.WorkerShare{{Worker: "lost"}, {Worker: "busy", Shards: shards, Rows: 768}},
		}}},
	}
	listed, err := new(coordinator).ListWorkers(context.WithValue(t.Context(), queueKey{}, q), nil)
	if err != nil {
		t.Fatal(err)
	}
	idle, busy := listed.GetWorkers()[0].GetJobs(), listed.GetWorkers()[1].GetJobs()
	if len(idle) != 0 || len(busy) != 1 || busy[0].GetJob() != "running" || !slices.Equal(busy[0].GetShards(), shards) || q.workers[1].Jobs != nil {
		t.Errorf("the workers are %v", listed)
	}
}

func TestMetricsFollowTheJobs(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	leader, standby := r.coordinator(Config{}), r.coordinator(Config{})
	r.worker()
	api := r.client(leader.address)
	_, err := api.Submit(ctx, tiny(), &geospecv1.Placement{MinWorkers: 3})
	r.check(err)
	j, err := api.Submit(ctx, tiny(), nil)
	r.check(err)
	_, err = api.Wait(ctx, j.GetId(), nil)
	r.check(err)
	_, _ = api.Get(ctx, "nonesuch")
	for _, c := range []struct {
		name, label string
		want        float64
	}{
		{"geospec_jobs", "queued", 1}, {"geospec_jobs", "running", 0}, {"geospec_workers", "ready", 1},
		{"geospec_workers_wanted", "", 3}, {"geospec_jobs_finished_total", "succeeded", 1}, {"geospec_jobs_finished_total", "failed", 0},
		{"geospec_job_queue_seconds", "", 1}, {"grpc_server_handled_total", "NotFound", 1},
	} {
		etcdtest.Eventually(t, fmt.Sprint(c), func() bool { return leader.gauge(c.name, c.label) == c.want })
	}
	if standby.gauge("geospec_leader", "") != 0 || standby.gauge("geospec_workers_wanted", "") != -1 {
		t.Error("a standby reports on the cluster")
	}
}
