package coordinator

import (
	"context"
	"strings"
	"sync"
	"time"

	middleware "github.com/grpc-ecosystem/go-grpc-middleware/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	// electionWait is how long a call waits for there to be a leader. It outlasts
	// the default lease of one that was killed.
	electionWait = 10 * time.Second

	// apiPrefix starts the methods that only the leader answers. Health and
	// reflection are each coordinator's own.
	apiPrefix = "/geospec.v1."
)

// router knows where calls should go. A coordinator is ready when there is such a place.
type router struct {
	healthy func(bool)

	mu      sync.Mutex
	queue   *queue           // if this coordinator leads
	leader  *grpc.ClientConn // if another does, and is serving
	standIn *queue           // while etcd is full, in the place of both
	doubt   bool             // etcd is silent, so queue may be out of date
	current *route
	changed signal
}

// route is one of a queue and a leader, for as long as that is the place for calls.
type route struct {
	queue  *queue
	leader *grpc.ClientConn
	ctx    context.Context
	end    context.CancelFunc
}

// change edits the router's fields, and ends the calls that are now in the wrong place.
func (r *router) change(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
	next := &route{leader: r.leader}
	if r.standIn != nil {
		next = &route{queue: r.standIn}
	} else if !r.doubt {
		next.queue = r.queue
	}
	if r.current != nil {
		if r.current.queue == next.queue && r.current.leader == next.leader {
			return
		}
		r.current.end()
	}
	if r.current = nil; next.queue != nil || next.leader != nil {
		next.ctx, next.end = context.WithCancel(context.Background())
		r.current = next
	}
	r.healthy(r.current != nil)
	r.changed.fire()
}

// leading returns the queue, or nil unless this coordinator is sure that it leads.
func (r *router) leading() *queue {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || r.standIn != nil {
		return nil
	}
	return r.current.queue
}

// await returns the route for a call. One that has been forwarded is never forwarded
// again.
func (r *router) await(ctx context.Context) (*route, error) {
	forwarded := len(metadata.ValueFromIncomingContext(ctx, forwardedHeader)) > 0
	for timeout := time.After(electionWait); ; {
		r.mu.Lock()
		current, doubt, changed := r.current, r.doubt, r.changed.wait()
		r.mu.Unlock()
		switch {
		case current != nil && (current.queue != nil || !forwarded):
			return current, nil
		case forwarded:
			return nil, errNoLeader
		case doubt:
			return nil, errNoEtcd
		}
		select {
		case <-changed:
		case <-timeout:
			return nil, errNoLeader
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
	}
}

type queueKey struct{}

// queueOf returns the queue that a handler's call was routed to.
func queueOf(ctx context.Context) *queue {
	q, _ := ctx.Value(queueKey{}).(*queue)
	return q
}

// take runs a call on the route, with a context that ends when the route does. A call
// that fails for that reason is told to try again.
func (r *router) take(ctx context.Context, call func(context.Context, *route) error) error {
	to, err := r.await(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.WithValue(ctx, queueKey{}, to.queue))
	defer stop()
	defer context.AfterFunc(to.ctx, stop)()
	if err = call(ctx, to); err != nil && (to.ctx.Err() != nil || to.queue != nil && to.queue.ctx.Err() != nil) {
		return errNoLeader
	}
	return err
}

func (c *coordinator) routeUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if !strings.HasPrefix(info.FullMethod, apiPrefix) {
		return handle(ctx, request)
	}
	var response any
	err := c.router.take(ctx, func(ctx context.Context, to *route) (err error) {
		if to.leader != nil {
			response, err = forwardUnary(ctx, to.leader, info.FullMethod, request)
			return err
		}
		// A write cannot be abandoned, but its caller can go and find a leader that
		// reaches etcd.
		var answer any
		done := make(chan error, 1)
		c.handlers.Go(func() {
			var err error
			answer, err = handle(ctx, request)
			done <- err
		})
		select {
		case err = <-done:
			response = answer
			return err
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	})
	return response, err
}

func (c *coordinator) routeStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if !strings.HasPrefix(info.FullMethod, apiPrefix) {
		return handle(server, stream)
	}
	return c.router.take(stream.Context(), func(ctx context.Context, to *route) error {
		if to.leader != nil {
			return forwardStream(ctx, to.leader, info.FullMethod, stream)
		}
		return handle(server, &middleware.WrappedServerStream{ServerStream: stream, WrappedContext: ctx})
	})
}
