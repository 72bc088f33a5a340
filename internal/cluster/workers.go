package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/geospec/geospec/client"
	"github.com/geospec/geospec/internal/cluster/membership"
	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/rpc"
)

// Replacement says for how long workers that end are replaced.
type Replacement int

const (
	// Never leaves a worker's place empty.
	Never Replacement = iota

	// AFewTimes gives up on a worker that keeps ending, for a command that must itself end.
	AFewTimes

	// Always keeps trying, for a service whose trouble may pass.
	Always
)

const (
	fewRestarts   = 5
	restartWindow = 10 * time.Minute // earlier restarts are forgotten

	// The pause before a restart doubles for each recent one, from the first of these to the second.
	firstPause, lastPause = 100 * time.Millisecond, 30 * time.Second
)

// superviseWorker runs a worker and its replacements, and returns why there are no more.
func (c *Cluster) superviseWorker(ctx context.Context, config Config) error {
	var restarts []time.Time
	for {
		err := cmp.Or(config.RunWorker(ctx, c), errors.New("a worker was stopped"))
		if ctx.Err() != nil || !c.started.Load() {
			return err
		}
		if err := c.unlistDead(ctx); err != nil && ctx.Err() == nil {
			config.Log.Warn("unlisting a dead worker", "error", err)
		}
		if config.Replace == Never {
			return err
		}
		restarts = slices.DeleteFunc(restarts, func(when time.Time) bool { return time.Since(when) > restartWindow })
		if config.Replace == AFewTimes && len(restarts) == fewRestarts {
			return fmt.Errorf("%w, and is not replaced again after %d restarts in %.0f minutes", err, fewRestarts, restartWindow.Minutes())
		}
		pause := min(firstPause<<min(len(restarts), 10), lastPause)
		config.Log.Warn("replacing a worker", "cause", err, "pause", pause.String())
		select {
		case <-time.After(pause):
			restarts = append(restarts, time.Now())
		case <-ctx.Done():
			return err
		}
	}
}

// unlistDead removes the workers at whose address nothing listens, so that no job waits
// for their leases to run out. All are on this machine, since etcd's socket is.
func (c *Cluster) unlistDead(ctx context.Context) error {
	workers, _, err := membership.List(ctx, c.client)
	for _, worker := range workers {
		network, address := rpc.Network(worker.GetAddress())
		conn, dialErr := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, network, address)
		if dialErr == nil {
			_ = conn.Close()
		} else if errors.Is(dialErr, syscall.ECONNREFUSED) || errors.Is(dialErr, syscall.ENOENT) {
			err = errors.Join(err, membership.Remove(ctx, c.client, worker.GetId()))
		}
	}
	return err
}

// awaitWorkers returns once the coordinator is ready and so many workers are listed. None can
// be while etcd is full.
func (c *Cluster) awaitWorkers(ctx context.Context, count int, api *client.Client) error {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	listed := make(chan error, 1)
	asking.Go(func() {
		workers, err := api.Workers(ctx)
		for ; ctx.Err() == nil && (err != nil || len(workers) < count); workers, err = api.Workers(ctx) {
			if space, _ := records.Measure(ctx, c.client); err == nil && space.Full {
				break
			}
			time.Sleep(5 * time.Millisecond)
		}
		listed <- context.Cause(ctx)
	})
	select {
	case err := <-listed:
		return err
	case err := <-c.Exited:
		return fmt.Errorf("starting the cluster: %w", err)
	}
}
