package membership

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

const (
	// DefaultLease is how long a process may be silent before it counts as lost.
	DefaultLease = 6 * time.Second

	grantTimeout  = 5 * time.Second
	revokeTimeout = time.Second
)

var errNoAnswer = errors.New("no answer")

// WithLease runs use under a new lease. The lease is revoked as soon as ctx ends or
// use returns, so that others need not wait for it to run out.
//
// The context of use ends when etcd says that the lease has gone. Silence does not
// end it, since an etcd that was down renews every lease when it returns. Instead
// doubt is told when the lease has gone unconfirmed for its whole length, and again
// when that is over.
func WithLease(
	ctx context.Context, client *clientv3.Client, ttl time.Duration,
	doubt func(bool), use func(context.Context, clientv3.LeaseID) error,
) error {
	lease, err := grant(ctx, client, ttl)
	if err != nil {
		return fmt.Errorf("getting a lease from etcd at %v: %w", client.Endpoints(), err)
	}
	var keeper sync.WaitGroup
	defer keeper.Wait()
	held, release := context.WithCancelCause(ctx)
	defer release(nil)
	keeper.Go(func() {
		release(fmt.Errorf("the lease in etcd was lost: %w", keep(held, client, lease, ttl, doubt)))
		last, done := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
		defer done()
		_ = Revoke(last, client, lease) // or else it expires
	})
	return use(held, lease)
}

// grant bypasses the client's own method, which waits for a connection and never
// says why there is none.
func grant(ctx context.Context, client *clientv3.Client, ttl time.Duration) (clientv3.LeaseID, error) {
	ctx, done := context.WithTimeoutCause(ctx, grantTimeout, errNoAnswer)
	defer done()
	leases := etcdserverpb.NewLeaseClient(client.ActiveConnection())
	return Call(ctx, func(ctx context.Context) (clientv3.LeaseID, error) {
		granted, err := leases.LeaseGrant(ctx, &etcdserverpb.LeaseGrantRequest{TTL: int64(math.Ceil(ttl.Seconds()))})
		return clientv3.LeaseID(granted.GetID()), err
	})
}

// keep renews a lease until it has gone or ctx ends. The client's own renewals share
// one stream, and a member that freezes holds that for longer than a lease.
func keep(ctx context.Context, client *clientv3.Client, lease clientv3.LeaseID, ttl time.Duration, doubt func(bool)) error {
	renew := func(ctx context.Context) (*clientv3.LeaseKeepAliveResponse, error) {
		return client.KeepAliveOnce(ctx, lease)
	}
	for every := ttl / 6; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(every):
		}
		timely, done := context.WithTimeoutCause(ctx, ttl-every, errNoAnswer)
		_, err := Call(timely, renew)
		if done(); errors.Is(err, errNoAnswer) {
			doubt(true)
			if _, err = Call(ctx, renew); err == nil {
				doubt(false)
			}
		}
		if err != nil {
			return err
		}
	}
}

// Revoke ends a lease, and with it the keys that it holds.
func Revoke(ctx context.Context, client *clientv3.Client, lease clientv3.LeaseID) error {
	_, err := Call(ctx, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) { return client.Revoke(ctx, lease) })
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}
