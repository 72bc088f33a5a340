package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/rpc"
	"github.com/geospec/geospec/internal/store"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// orphanAge is how long a dataset that no job uses is kept after its upload.
const orphanAge = time.Hour

// datasetLocks lets one call at a time upload, start using or delete a dataset.
type datasetLocks struct {
	held sync.Map // id to a channel that closes on release
}

func (l *datasetLocks) lock(ctx context.Context, id string) (unlock func(), err error) {
	for mine := make(chan struct{}); ; {
		other, taken := l.held.LoadOrStore(id, mine)
		if !taken {
			return func() {
				l.held.Delete(id)
				close(mine)
			}, nil
		}
		released, _ := other.(chan struct{})
		select {
		case <-released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// UploadDataset implements DatasetService.
func (c *coordinator) UploadDataset(stream geospecv1.DatasetService_UploadDatasetServer) error {
	if _, err := c.leader(); err != nil {
		return err
	}
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	d, err := dataset.Parse(first.GetManifest(), nil)
	if err != nil {
		return err
	}
	unlock, err := c.datasets.lock(ctx, d.ID)
	if err != nil {
		return err
	}
	defer unlock()

	switch _, err = c.store.Dataset(ctx, d.ID); {
	case err == nil:
		err = c.store.TouchDataset(ctx, d)
	case errors.Is(err, store.ErrNoDataset):
		if err = stream.Send(&geospecv1.UploadDatasetResponse{Id: d.ID}); err != nil {
			return err
		}
		err = c.store.PutDataset(ctx, d, &rpc.Receiver{Next: func() ([]byte, error) {
			message, err := stream.Recv()
			return message.GetData(), err
		}})
	}
	if err != nil {
		return err
	}
	return stream.Send(&geospecv1.UploadDatasetResponse{Id: d.ID, Stored: true})
}

// usedDatasets returns the datasets that recorded jobs read.
func usedDatasets(ctx context.Context, q *queue) (map[string]bool, error) {
	used := make(map[string]bool)
	return used, q.table.Each(ctx, func(record *storev1.JobRecord) {
		for _, id := range job.DatasetIDs(record.GetJob().GetSpec()) {
			used[id] = true
		}
	})
}

// freeDataset deletes a dataset unless a job uses it.
func (c *coordinator) freeDataset(ctx context.Context, q *queue, id string) error {
	unlock, err := c.datasets.lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	used, err := usedDatasets(ctx, q)
	if err != nil || used[id] {
		return err
	}
	return c.store.DeleteDataset(ctx, id)
}

// sweepDatasets removes, now and then, uploads that broke or never got a job.
func (c *coordinator) sweepDatasets(ctx context.Context, q *queue) error {
	for {
		if err := c.sweepOnce(ctx, q); err != nil && ctx.Err() == nil {
			c.log.Warn("removing unused datasets", "error", err)
		}
		select {
		case <-time.After(orphanAge):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *coordinator) sweepOnce(ctx context.Context, q *queue) error {
	uploaded, err := c.store.Datasets(ctx)
	if err != nil {
		return err
	}
	used, err := usedDatasets(ctx, q)
	for id, when := range uploaded {
		if _, busy := c.datasets.held.Load(id); err == nil && !busy && !used[id] && time.Since(when) > orphanAge {
			err = c.freeDataset(ctx, q, id)
		}
	}
	return err
}
