package cluster_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"

	"github.com/geospec/geospec/coordinator"
	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	"github.com/geospec/geospec/worker"
)

func TestAClusterKeepsReplacingItsWorkerAndIsNotReadyWithoutOne(t *testing.T) {
	const lastFailure = 6 // the run after which [cluster.AFewTimes] gives up
	var ready atomic.Bool
	quiet, runs, mended := slog.New(slog.DiscardHandler), 0, make(chan struct{})
	first, crash := context.WithCancel(t.Context())
	defer crash()
	c := ok(cluster.Start(t.Context(), cluster.Config{
		Workers: 1, Log: quiet, Replace: cluster.Always, Coordinator: coordinator.Config{Ready: ready.Store},
		RunWorker: func(ctx context.Context, c *cluster.Cluster) error {
			switch runs++; {
			case runs == 1:
				ctx = first
			case runs <= lastFailure:
				return errors.New("out of memory")
			default:
				select {
				case <-mended:
				case <-ctx.Done():
				}
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			return worker.Run(ctx, listener, worker.Config{Etcd: []string{c.Etcd}, Store: c.Store, Threads: 1, Memory: 1 << 30, Log: quiet})
		},
	}))(t)
	defer c.Close()
	if !ready.Load() {
		t.Error("a cluster that has started is not ready")
	}
	crash()
	etcdtest.Eventually(t, "the cluster is not ready", func() bool { return !ready.Load() })
	close(mended)
	etcdtest.Eventually(t, "the cluster is ready again", ready.Load)
}
