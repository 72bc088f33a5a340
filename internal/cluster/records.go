package cluster

import (
	"context"
	"errors"
)

// WithRecords runs only the etcd of a data folder, for as long as use does.
func WithRecords(ctx context.Context, data string, use func(ctx context.Context, endpoint string) error) error {
	c := newCluster(0)
	ctx, release := c.untilFatal(ctx)
	defer release()
	err := c.open(ctx, Config{Data: data})
	if err == nil {
		err = use(ctx, c.Etcd)
	}
	return errors.Join(c.blame(err), c.Close())
}
