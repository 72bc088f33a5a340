package membership_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"

	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

// member is a registered worker, and a watcher's view of it.
type member struct {
	leave         chan struct{}
	registrations atomic.Int32
	seen          atomic.Pointer[geospecv1.Worker]
}

func join(t *testing.T, client *clientv3.Client, lease time.Duration) *member {
	t.Helper()
	m := &member{leave: make(chan struct{})}
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	group.Go(func() {
		_ = membership.Register(t.Context(), client, lease, &geospecv1.Worker{Id: "w"}, m.leave, quiet, func(listed bool) {
			if listed {
				m.registrations.Add(1)
			}
		})
	})
	group.Go(func() {
		membership.Watch(t.Context(), client, quiet, func(live []*geospecv1.Worker) { m.seen.Store(append(live, nil)[0]) })
	})
	etcdtest.Eventually(t, "the worker is seen", func() bool { return m.seen.Load() != nil })
	return m
}

func TestALeaseOutlivesAFrozenMember(t *testing.T) {
	t.Parallel()
	const lease = 4 * time.Second
	etcd := etcdtest.Start(t)
	relays := []*etcdtest.Relay{etcd.Relay(), etcd.Relay(), etcd.Relay()}
	m := join(t, etcdtest.Connect(t, relays[0].Address, relays[1].Address, relays[2].Address), lease)
	relays[0].Freeze(true, true)
	defer relays[0].Break()
	time.Sleep(lease + time.Second)
	close(m.leave)
	etcdtest.Eventually(t, "the watcher hears of the leaving", func() bool { return m.seen.Load().GetLeaving() })
	if n := m.registrations.Load(); n != 1 || !relays[0].Holding() {
		t.Errorf("the worker registered %d times; the member was asked: %t", n, relays[0].Holding())
	}
}

func TestAWorkerWhoseLeaseIsLostRegistersAgain(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	m := join(t, etcd.Client, 3*time.Second)
	if err := membership.Remove(t.Context(), etcd.Client, "w"); err != nil {
		t.Fatal(err)
	}
	etcdtest.Eventually(t, "it is back", func() bool { return m.registrations.Load() == 2 && m.seen.Load() != nil })
}

func TestALeaseOutlivesAnEtcdThatIsDownForLonger(t *testing.T) {
	t.Parallel()
	etcd, doubts := etcdtest.Start(t), make(chan bool, 100)
	err := membership.WithLease(t.Context(), etcd.Client, 3*time.Second, func(silent bool) { doubts <- silent },
		func(ctx context.Context, _ clientv3.LeaseID) error {
			for _, step := range []func(){etcd.Stop, etcd.Resume} {
				step()
				select {
				case <-doubts:
				case <-ctx.Done():
				}
			}
			return context.Cause(ctx)
		})
	if err != nil {
		t.Fatal(err)
	}
	if held, err := membership.Call(t.Context(), etcd.Client.Leases); err != nil || len(held.Leases) > 0 {
		t.Errorf("afterwards the leases are %v, %v", held, err)
	}
}

func TestAWatcherCatchesUpAfterCompaction(t *testing.T) {
	t.Parallel()
	etcd, ctx := etcdtest.Start(t), t.Context()
	relay := etcd.Relay()
	var seen atomic.Int32
	var watcher sync.WaitGroup
	client := etcdtest.Connect(t, relay.Address)
	t.Cleanup(watcher.Wait)
	watcher.Go(func() {
		membership.Watch(ctx, client, quiet, func(live []*geospecv1.Worker) { seen.Store(int32(1 + len(live))) })
	})
	etcdtest.Eventually(t, "the watcher has listed", func() bool { return seen.Load() == 1 })
	relay.Freeze(true, true)
	join(t, etcd.Client, time.Minute)
	last, err := etcd.Client.Put(ctx, "/geospec/other", "")
	if err == nil {
		_, err = etcd.Client.Compact(ctx, last.Header.Revision)
	}
	if relay.Break(); err != nil {
		t.Fatal(err)
	}
	etcdtest.Eventually(t, "the watcher sees the worker", func() bool { return seen.Load() == 2 })
}

func TestAnEtcdOutOfReachIsExplained(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t)
	etcd.Stop()
	err := membership.WithLease(t.Context(), etcd.Client, time.Minute, nil, func(context.Context, clientv3.LeaseID) error {
		return errors.New("got a lease")
	})
	if err == nil || !strings.Contains(err.Error(), etcd.Endpoint) || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
}
