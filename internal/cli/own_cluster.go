package cli

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/geospec/geospec/internal/cluster"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// A job's own cluster sees its workers exit or freeze, and needs no lease to tell it.
// A short one would run out while the user had the command suspended.
const ownLease = 365 * 24 * time.Hour

func (s *session) onOwnCluster(ctx context.Context) (err error) {
	config := cluster.Config{
		Workers: s.capacity.Workers, Log: slog.New(slog.DiscardHandler), Lease: ownLease, Replace: cluster.AFewTimes,
		RunWorker: workerProcess(s.capacity, slog.LevelError, ownLease),
	}
	onOneMachine(&config, s.capacity)
	c, err := cluster.Start(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	// Once a worker is no longer replaced, the job must not wait for one.
	ctx, release := untilExit(ctx, c)
	defer release()
	all := uint32(s.capacity.Workers)
	placement := &geospecv1.Placement{MinWorkers: all, MaxWorkers: all, DiscardArrays: !s.output.wanted()}
	if err = s.submit(ctx, c.Address, placement); ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	}
	return err
}

// untilExit returns a context that ends when a part of a cluster does, with its cause.
func untilExit(ctx context.Context, c *cluster.Cluster) (context.Context, func()) {
	ctx, abandon := context.WithCancelCause(ctx)
	go func() {
		select {
		case cause := <-c.Exited:
			abandon(cause)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { abandon(nil) }
}
