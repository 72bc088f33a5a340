// Package membership keeps a process in touch with etcd, and lists the live workers
// there, each under a lease.
package membership

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
)

const (
	tryTimeout = 10 * time.Second
	retryPause = 500 * time.Millisecond

	// The time before another try starts grows from the first of these to the second.
	firstHedge, lastHedge = 200 * time.Millisecond, time.Second

	// A watch on a member that has frozen just stays silent, so none is trusted for
	// longer than this.
	watchTimeout = time.Second
)

// Connect returns a client, which dials when it is first used.
func Connect(endpoints []string, secure *tls.Config) (*clientv3.Client, error) {
	// gRPC's own pause grows to two minutes, and a lease must be renewed within
	// seconds of etcd's return.
	redial := backoff.DefaultConfig
	redial.BaseDelay, redial.MaxDelay = 50*time.Millisecond, 500*time.Millisecond
	client, err := clientv3.New(clientv3.Config{
		Endpoints: endpoints, TLS: secure, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 5 * time.Second,
		MaxUnaryRetries: 1, // which counts the first try: Call makes the others
		DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: 5 * time.Second}),
		},
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	return client, nil
}

// Call makes a request until etcd answers it or ctx ends. A try that is slow gets
// company, which the client sends to its next member, so a frozen member costs a
// fraction of a second. The request must therefore be safe to repeat, at the same
// time and even after Call has returned.
func Call[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, stop := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer stop()

	answers, next := make(chan answer), time.NewTimer(0)
	var last answer
	for hedge := firstHedge; ; {
		select {
		case <-next.C:
			next.Reset(hedge)
			hedge = min(hedge*5/4, lastHedge)
			tries.Go(func() {
				try, done := context.WithTimeout(ctx, tryTimeout)
				defer done()
				value, err := request(try)
				select {
				case answers <- answer{value, rpctypes.Error(err)}:
				case <-ctx.Done():
				}
			})
		case a := <-answers:
			if a.err == nil || refused(a.err) {
				return a.value, a.err
			}
			if ctx.Err() == nil {
				last.err = a.err
			}
		case <-ctx.Done():
			if last.err != nil {
				return last.value, fmt.Errorf("%w, after: %s", context.Cause(ctx), last.err.Error())
			}
			return last.value, context.Cause(ctx)
		}
	}
}

// refused reports whether another try would get the same error.
func refused(err error) bool {
	answer, _ := errors.AsType[rpctypes.EtcdError](err)
	switch answer.Code() {
	case codes.InvalidArgument, codes.NotFound, codes.OutOfRange, codes.PermissionDenied, codes.Unauthenticated:
		return true
	default:
		return errors.Is(err, rpctypes.ErrNoSpace)
	}
}

// Get reads through [Call].
func Get(ctx context.Context, client *clientv3.Client, key string, opts ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	response, err := Call(ctx, func(ctx context.Context) (*clientv3.GetResponse, error) { return client.Get(ctx, key, opts...) })
	if err != nil {
		return nil, fmt.Errorf("reading %s in etcd: %w", key, err)
	}
	return response, nil
}

// AwaitChange returns when a key under the prefix may have changed since a revision.
// The caller reads the keys again, which also covers a watch that has been compacted.
func AwaitChange(ctx context.Context, client *clientv3.Client, prefix string, revision int64) {
	ctx, stop := context.WithTimeout(clientv3.WithRequireLeader(ctx), watchTimeout)
	defer stop()
	if response := <-client.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(revision+1)); len(response.Events) == 0 {
		Pause(ctx)
	}
}

// Pause waits before another try, and reports whether ctx is still live.
func Pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}
