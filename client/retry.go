package client

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"github.com/geospec/geospec/internal/cluster/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	// DefaultPatience is how long a call is repeated while the cluster is unavailable or busy.
	DefaultPatience = 10 * time.Minute

	// DefaultConnectTimeout is how long a client tries to reach its first coordinator. It is
	// meant to outlast the lag of a new pod's network, but not a person who has mistyped.
	DefaultConnectTimeout = 10 * time.Second

	firstPause, lastPause = 50 * time.Millisecond, 2 * time.Second
)

// retrier paces the tries of one call.
type retrier struct {
	*Client
	failures  int       // since the call last got anywhere
	since     time.Time // the first of them
	rejected  int       // how many of the latest were rejections
	uncertain bool      // a try that failed may have taken effect
}

// advanced notes that a stream has made progress, which renews its patience.
func (r *retrier) advanced() {
	r.failures = 0
	r.reached.Store(true)
}

// run repeats a call until it succeeds, is refused, or has failed for too long.
func (r *retrier) run(ctx context.Context, try func(context.Context, *grpc.ClientConn) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(r.closed, stop)()
	for {
		l, err := r.acquire()
		if err != nil {
			return err
		}
		err = try(ctx, l.ClientConn)
		if state := l.GetState(); err == nil || state == connectivity.Ready || state == connectivity.Idle && ctx.Err() == nil {
			r.uncertain = r.uncertain || unavailable(err)
			r.reached.Store(true)
		}
		r.release(l, unavailable(err)) // a busy leader is as busy through any address
		if !unavailable(err) && !busy(err) {
			return rpc.Plain(err)
		}
		if err := r.pause(ctx, rpc.Plain(err)); err != nil {
			return err
		}
	}
}

// patience returns how long the call may fail.
func (r *retrier) patience() time.Duration {
	switch {
	case r.reached.Load():
		return cmp.Or(r.Patience, DefaultPatience)
	case r.rejected >= len(r.addresses):
		return 0
	default:
		return min(r.ConnectTimeout, cmp.Or(r.Patience, r.ConnectTimeout))
	}
}

// pause waits before the next try, or says why there is none.
func (r *retrier) pause(ctx context.Context, cause error) error {
	if r.failures++; r.failures == 1 {
		r.since = time.Now()
	}
	if r.rejected++; !rejection(cause) {
		r.rejected = 0
	}
	rounds, patience, lasted := r.failures/len(r.addresses), r.patience(), time.Since(r.since)
	setback := &Setback{cause: cause, addresses: strings.Join(r.addresses, ","), left: patience - lasted}
	switch {
	case rounds == 0:
		return nil
	case patience <= 0:
		return fmt.Errorf("%s: %w", setback.state("is"), cause)
	case setback.left < 0:
		return fmt.Errorf("%s after %s of trying: %w", setback.state("is"), patience, cause)
	}
	if r.Retrying != nil {
		r.Retrying(setback, lasted)
	}
	if !sleep(ctx, min(backoff(rounds-1, lastPause), setback.left)) {
		return fmt.Errorf("%w, while %s: %w", context.Cause(ctx), setback.state("was"), cause)
	}
	return nil
}

// backoff returns the pause that follows so many others. It is random, so that clients
// which failed together do not come back together.
func backoff(earlier int, most time.Duration) time.Duration {
	longest := min(firstPause<<min(earlier, 10), most)
	return longest/2 + rand.N(longest/2)
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// call makes a unary call of JobService with retries.
func call[Request, Response any](
	ctx context.Context, r *retrier,
	method func(geospecv1.JobServiceClient, context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (response *Response, err error) {
	err = r.run(ctx, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		response, err = method(geospecv1.NewJobServiceClient(conn), ctx, request)
		return err
	})
	return response, err
}
