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

	"github.com/geospec/geospec/internal/testkit/etcdtest"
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
