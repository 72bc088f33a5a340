package coordinator

import (
	"context"
	"errors"
	"sync"

	"github.com/geospec/geospec/internal/cluster/rpc"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/fault"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// locks lets one call at a time work on whatever an id names.
type locks struct {
	held sync.Map // id to a channel that closes on release
}

// try takes a lock, or else returns a channel that closes when it is released.
func (l *locks) try(id string) (unlock func(), released <-chan struct{}) {
	mine := make(chan struct{})
	if other, taken := l.held.LoadOrStore(id, mine); taken {
		released, _ := other.(chan struct{})
		return nil, released
	}
	return func() {
		l.held.Delete(id)
		close(mine)
	}, nil
}

func (l *locks) lock(ctx context.Context, id string) (unlock func(), err error) {
	for {
		unlock, released := l.try(id)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// UploadDataset implements DatasetService.
func (c *coordinator) UploadDataset(stream geospecv1.DatasetService_UploadDatasetServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	d, err := dataset.Parse(first.GetManifest(), nil)
	if err != nil {
		return fault.InField("manifest", err)
	}
	unlock, err := c.datasets.lock(ctx, d.ID)
	if err != nil {
		return err
	}
	defer unlock()

	q := queueOf(ctx)
	if err := c.checkRoom(ctx, q); err != nil {
		return err
	}
	if err := q.expectJob(d.ID); err != nil {
		return err
	}
	if err = c.store.CheckDataset(ctx, d.ID); store.Lost(err) {
		if !errors.Is(err, store.ErrNoDataset) {
			c.log.Warn("repairing a dataset from its upload", "cause", err)
		}
		if err = stream.Send(&geospecv1.UploadDatasetResponse{Id: d.ID}); err != nil {
			return err
		}
		err = c.store.PutDataset(ctx, d, &rpc.Receiver{Next: func() ([]byte, error) {
			message, err := stream.Recv()
			return message.GetData(), err
		}})
	}
	if err := q.endUpload(d.ID, err); err != nil {
		return err
	}
	return stream.Send(&geospecv1.UploadDatasetResponse{Id: d.ID, Stored: true})
}
