package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/geospec/geospec/internal/rpc"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	// DefaultPatience is how long a call is repeated while the cluster is unavailable.
	DefaultPatience = 10 * time.Minute

	firstPause, lastPause = 50 * time.Millisecond, 2 * time.Second
)

var errClosed = errors.New("the client is closed")

// link is a connection to one address. After a failure the client dials afresh, which
// also lets a load balancer choose again, while calls that are going well keep theirs.
type link struct {
	*grpc.ClientConn
	users int // the calls on it, and the client while it is the current one
}

func (c *Client) acquire() (*link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Err() != nil {
		return nil, errClosed
	}
	if c.current == nil {
		conn, err := rpc.Dial(c.addresses[c.next], c.options...)
		if err != nil {
			return nil, err
		}
		c.current, c.next = &link{ClientConn: conn, users: 1}, (c.next+1)%len(c.addresses)
	}
	c.current.users++
	return c.current, nil
}

// release ends a use of a link, and with retire makes the next call dial the next address.
func (c *Client) release(l *link, retire bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if retire && c.current == l {
		c.retire()
	}
	l.leave()
}

// retire gives up the current link, if any. The caller holds mu.
func (c *Client) retire() {
	if c.current != nil {
		c.current.leave()
		c.current = nil
	}
}

func (l *link) leave() {
	if l.users--; l.users == 0 {
		_ = l.Close() // fails only on a second call
	}
}

// retrier paces the tries of one call.
type retrier struct {
	*Client
	failures  int       // since the call last got anywhere
	since     time.Time // the first of them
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
			r.uncertain = r.uncertain || err != nil && transient(err)
			r.reached.Store(true)
		}
		r.release(l, transient(err))
		if !transient(err) {
			return rpc.Plain(err)
		}
		if err := r.pause(ctx, rpc.Plain(err)); err != nil {
			return err
		}
	}
}

// transient reports whether the same call may succeed later.
func transient(err error) bool {
	s := status.Convert(err)
	return s.Code() == codes.Unavailable || slices.ContainsFunc(s.Details(), func(detail any) bool {
		_, invited := detail.(*errdetails.RetryInfo)
		return invited
	})
}

// pause waits before the next try, or says why there is none.
func (r *retrier) pause(ctx context.Context, cause error) error {
	if r.failures++; r.failures == 1 {
		r.since = time.Now()
	}
	rounds, addresses := r.failures/len(r.addresses), strings.Join(r.addresses, ",")
	switch patience := cmp.Or(r.Patience, DefaultPatience); {
	case rounds == 0:
		return nil
	case !r.reached.Load():
		return fmt.Errorf("the cluster at %s is not available: %w", addresses, cause)
	case time.Since(r.since) > patience:
		return fmt.Errorf("the cluster at %s is not available after %s of trying: %w", addresses, max(patience, 0), cause)
	}
	if r.Retrying != nil {
		r.Retrying(cause, time.Since(r.since))
	}
	longest := min(firstPause<<min(rounds-1, 10), lastPause)
	select {
	case <-time.After(longest/2 + rand.N(longest/2)):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w, while the cluster at %s was not available: %w", context.Cause(ctx), addresses, cause)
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
