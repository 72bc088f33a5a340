package gang

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/geospec/geospec/internal/cluster/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

const (
	// callPatience is how long a worker has to answer a probe or a release.
	callPatience = 3 * time.Second

	// A worker that is left out is probed again at these intervals, which double.
	firstRetry, lastRetry = 20 * time.Millisecond, 2 * time.Second

	// leavePatience is how long a worker takes to leave, at most.
	leavePatience = 8 * time.Second
)

// contact is a connection to a worker that has answered a probe.
type contact struct {
	*geospecv1.Worker
	conn *grpc.ClientConn
	api  workerv1.WorkerServiceClient
}

func hangUp(contacts []*contact) {
	for _, c := range contacts {
		if c != nil {
			_ = c.conn.Close() // fails only on a second call
		}
	}
}

// roster decides which of the offered workers a job can really use. Those that it
// leaves out come back when they answer again.
type roster struct {
	*Job
	ctx     context.Context // ends with the job
	probers sync.WaitGroup
	used    map[string]*geospecv1.Worker // in any attempt
}

// call runs one request on a new connection, and returns that if it succeeds.
func (r *roster) call(ctx context.Context, w *geospecv1.Worker, do func(context.Context, workerv1.WorkerServiceClient) error) (*contact, error) {
	conn, err := r.Transport.DialWorker(w.GetAddress())
	if err != nil {
		return nil, err
	}
	c := &contact{Worker: w, conn: conn, api: workerv1.NewWorkerServiceClient(conn)}
	ctx, done := context.WithTimeout(ctx, callPatience)
	defer done()
	if err := do(ctx, c.api); err != nil {
		hangUp([]*contact{c})
		return nil, rpc.Plain(err)
	}
	return c, nil
}

func (r *roster) probe(ctx context.Context, w *geospecv1.Worker) (*contact, error) {
	return r.call(ctx, w, func(ctx context.Context, api workerv1.WorkerServiceClient) error {
		_, err := api.Probe(ctx, &workerv1.ProbeRequest{Worker: w.GetId(), Cluster: r.Cluster})
		return err
	})
}

// probeAll returns a contact with each worker, or nil for one that does not answer. silent is
// told of those concurrently.
func (r *roster) probeAll(ctx context.Context, workers []*geospecv1.Worker, silent func(*geospecv1.Worker, error)) []*contact {
	contacts := make([]*contact, len(workers))
	var group sync.WaitGroup
	for i, w := range workers {
		group.Go(func() {
			var err error
			if contacts[i], err = r.probe(ctx, w); err != nil && ctx.Err() == nil {
				silent(w, err)
			}
		})
	}
	group.Wait()
	return contacts
}

// reach returns contacts with all the workers, or leaves out those that do not answer
// and returns nil.
func (r *roster) reach(ctx context.Context, workers []*geospecv1.Worker) []*contact {
	contacts := r.probeAll(ctx, workers, func(w *geospecv1.Worker, err error) { r.leaveOut(w, err.Error(), firstRetry) })
	if slices.Contains(contacts, nil) {
		hangUp(contacts)
		return nil
	}
	return contacts
}

// donors returns contacts with those of some workers that can hand their rows over.
func (r *roster) donors(holders []*geospecv1.Worker) []*contact {
	holders = slices.DeleteFunc(holders, func(w *geospecv1.Worker) bool { return !r.Host.Listed(w.GetId()) || r.Host.Leaving(w.GetId()) })
	for _, w := range holders {
		r.used[w.GetId()] = w
	}
	contacts := r.probeAll(r.ctx, holders, func(w *geospecv1.Worker, err error) {
		r.Log.Info("doing without a worker's rows", "worker", w.GetId(), "cause", err)
	})
	return slices.DeleteFunc(contacts, func(c *contact) bool { return c == nil })
}

// leaveOut keeps a worker from the job for a time, and then until it answers or is no
// longer listed.
func (r *roster) leaveOut(w *geospecv1.Worker, why string, pause time.Duration) {
	r.Log.Info("leaving a worker out", "worker", w.GetId(), "cause", why)
	r.Host.Avoid(w.GetId(), fmt.Sprintf("worker %s at %s: %s", w.GetId(), w.GetAddress(), why))
	r.probers.Go(func() {
		defer r.Host.Avoid(w.GetId(), "")
		for ; sleep(r.ctx, pause) && r.Host.Listed(w.GetId()); pause = min(2*pause, lastRetry) {
			if c, err := r.probe(r.ctx, w); err == nil {
				hangUp([]*contact{c})
				return
			}
		}
	})
}

// assemble waits until all the workers on offer answer.
func (r *roster) assemble() (Offer, []*contact, error) {
	for r.ctx.Err() == nil {
		offer, changed := r.Host.Offer()
		if len(offer.Workers) == 0 {
			if err := r.Host.Await(r.ctx, changed); err != nil {
				return Offer{}, nil, err
			}
		} else if contacts := r.reach(r.ctx, offer.Workers); contacts != nil {
			for _, w := range offer.Workers {
				r.used[w.GetId()] = w
			}
			r.Host.Take(offer)
			return offer, contacts, nil
		}
	}
	return Offer{}, nil, context.Cause(r.ctx)
}

// seeOff waits for workers that are leaving to go. Until then they may be saving their
// pieces of a join.
func (r *roster) seeOff(leavers []*geospecv1.Worker) {
	ctx, done := context.WithTimeout(r.ctx, leavePatience)
	defer done()
	for ctx.Err() == nil {
		_, changed := r.Host.Offer()
		if !slices.ContainsFunc(leavers, func(w *geospecv1.Worker) bool { return r.Host.Leaving(w.GetId()) }) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// release tells every worker that the job has used to free what it holds, but for a graph
// to keep. One that does not hear frees it all after a while.
func (r *roster) release(ctx context.Context, attempt *workerv1.Attempt, keep Kept) {
	keys := make(map[string]string, len(keep.Workers))
	for _, w := range keep.Workers {
		keys[w.GetId()] = keep.Key
	}
	var group sync.WaitGroup
	for w := range maps.Values(r.used) {
		group.Go(func() {
			for range 2 {
				if !r.Host.Listed(w.GetId()) {
					return
				}
				c, err := r.call(ctx, w, func(ctx context.Context, api workerv1.WorkerServiceClient) error {
					_, err := api.Release(ctx, &workerv1.ReleaseRequest{Attempt: attempt, KeptGraph: keys[w.GetId()]})
					return err
				})
				if err == nil {
					hangUp([]*contact{c})
					return
				}
			}
		})
	}
	group.Wait()
}

// sleep reports whether ctx is still live after a pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
