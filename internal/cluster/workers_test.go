package cluster_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/testkit/etcdtest"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestADeadWorkerIsUnlistedAndReplacedButNotForEver(t *testing.T) {
	quiet, crash, runs := slog.New(slog.DiscardHandler), make(chan struct{}), 0
	c := ok(cluster.Start(t.Context(), cluster.Config{
		Workers: 1, Log: quiet, Replace: cluster.AFewTimes,
		// A worker that dies with its lease of an hour still running.
		RunWorker: func(ctx context.Context, c *cluster.Cluster) error {
			if runs++; runs > 1 {
				return errors.New("out of memory")
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			defer listener.Close()
			etcd := etcdtest.Connect(t, c.Etcd)
			alive, die := context.WithCancel(ctx)
			defer die()
			self := &geospecv1.Worker{Id: "w", Address: listener.Addr().String()}
			return membership.Register(alive, etcd, time.Hour, self, nil, quiet, func(listed bool) {
				if listed {
					<-crash
					_ = etcd.Close()
					die()
				}
			})
		},
	}))(t)
	defer c.Close()
	close(crash)
	if err := <-c.Exited; runs != 6 || !strings.Contains(err.Error(), "out of memory, and is not replaced again after 5 restarts") {
		t.Errorf("after %d runs: %v", runs, err)
	}
	api := ok(client.New(c.Address))(t)
	defer api.Close()
	etcdtest.Eventually(t, "the dead worker is unlisted", func() bool { return len(ok(api.Workers(t.Context()))(t)) == 0 })
}
