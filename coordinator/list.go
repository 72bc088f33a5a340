package coordinator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// ListJobs implements JobService.
func (c *coordinator) ListJobs(ctx context.Context, request *geospecv1.ListJobsRequest) (*geospecv1.ListJobsResponse, error) {
	if request.GetPageSize() < 0 {
		return nil, fault.Fieldf("page_size", "a page's size must not be negative")
	}
	f, err := parseFilter(request.GetFilter())
	if err != nil {
		return nil, fault.InField("filter", err)
	}
	last, err := readToken(request.GetPageToken(), request.GetFilter())
	if err != nil {
		return nil, err
	}
	size := int(min(cmp.Or(request.GetPageSize(), defaultPage), maxPage))
	response, examined, bytes := &geospecv1.ListJobsResponse{}, 0, 0
	for j, err := range queueOf(ctx).after(ctx, last, f.admitsEnded()) {
		if err != nil {
			return nil, err
		}
		j.Result = nil
		admitted := f.admits(j)
		if admitted {
			bytes += proto.Size(j)
		}
		if examined == maxExamined || admitted && (len(response.Jobs) == size || bytes > maxPageBytes && examined > 0) {
			response.NextPageToken = makeToken(last, request.GetFilter())
			break
		}
		if last, examined = j.GetId(), examined+1; admitted {
			response.Jobs = append(response.Jobs, j)
		}
	}
	return response, nil
}

// after returns the jobs whose ids follow one, as users see them. Without those that
// have ended, it has no need of etcd.
func (q *queue) after(ctx context.Context, id string, withEnded bool) iter.Seq2[*geospecv1.Job, error] {
	return func(yield func(*geospecv1.Job, error) bool) {
		if !withEnded && q.caretaker == nil {
			for _, e := range q.entries() {
				if e.id <= id {
					continue
				}
				if j, _ := q.view(e); !yield(j, nil) {
					return
				}
			}
			return
		}
		for record, err := range q.table.After(ctx, id) {
			j := q.stored(record)
			if e := q.find(j.GetId()); e != nil {
				j, _ = q.view(e)
			}
			if !yield(j, err) {
				return
			}
		}
	}
}

const tokenCheckBytes = 9

// makeToken binds the last id of a page to its filter. Any coordinator can go on from
// it, even after that job is deleted.
func makeToken(id, filter string) string {
	check := sha256.Sum256([]byte(id + "\x00" + filter))
	return base64.RawURLEncoding.EncodeToString(append(check[:tokenCheckBytes], id...))
}

func readToken(token, filter string) (id string, err error) {
	if token == "" {
		return "", nil
	}
	decoded, _ := base64.RawURLEncoding.DecodeString(token)
	if id = string(decoded[min(tokenCheckBytes, len(decoded)):]); token != makeToken(id, filter) {
		return "", fault.Fieldf("page_token", "this token did not come from a list with this filter")
	}
	return id, nil
}

// ListWorkers implements ClusterService.
func (c *coordinator) ListWorkers(ctx context.Context, _ *geospecv1.ListWorkersRequest) (*geospecv1.ListWorkersResponse, error) {
	q := queueOf(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	held := make(map[string][]*geospecv1.Assignment)
	for _, e := range q.jobs {
		for _, share := range e.progress.GetShares() {
			held[share.GetWorker()] = append(held[share.GetWorker()], &geospecv1.Assignment{Job: e.id, Shards: share.GetShards(), Rows: share.GetRows()})
		}
	}
	response := &geospecv1.ListWorkersResponse{}
	for _, worker := range q.workers {
		worker = proto.CloneOf(worker)
		worker.Jobs = held[worker.GetId()]
		response.Workers = append(response.Workers, worker)
	}
	return response, nil
}
