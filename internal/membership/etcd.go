// Package membership keeps the list of live workers in etcd, each under a lease.
package membership

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
)

const (
	// DefaultLease is how long a process may be silent before it counts as lost.
	DefaultLease = 6 * time.Second

	callTimeout   = 10 * time.Second
	revokeTimeout = 500 * time.Millisecond
	retryPause    = 500 * time.Millisecond
)

// Connect returns a client, which dials when it is first used.
func Connect(endpoints []string, secure *tls.Config) (*clientv3.Client, error) {
	client, err := clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: secure, Logger: zap.NewNop()})
	if err != nil {
		return nil, fmt.Errorf("connecting to etcd: %w", err)
	}
	return client, nil
}

// Call returns the context for one request to etcd: it has a deadline, and fails
// on a member that is cut off from its leader.
func Call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(clientv3.WithRequireLeader(ctx), callTimeout)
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

// WithLease runs use under a new lease, with a context that ends if the lease is
// lost, and then revokes it so that others need not wait for it to run out.
func WithLease(ctx context.Context, client *clientv3.Client, ttl time.Duration, use func(context.Context, *concurrency.Session) error) error {
	seconds := int(math.Ceil(ttl.Seconds()))
	call, done := Call(ctx)
	lease, err := client.Grant(call, int64(seconds))
	done()
	if err != nil {
		return fmt.Errorf("getting a lease from etcd at %v: %w", client.Endpoints(), err)
	}
	defer func() {
		call, done := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
		defer done()
		_, _ = client.Revoke(call, lease.ID) // or else it expires
	}()
	session, err := concurrency.NewSession(client, concurrency.WithLease(lease.ID), concurrency.WithTTL(seconds))
	if err != nil {
		return err
	}
	defer session.Orphan()

	held, release := context.WithCancelCause(ctx)
	defer release(nil)
	defer context.AfterFunc(session.Ctx(), func() { release(errors.New("the lease in etcd ran out")) })()
	return use(held, session)
}
