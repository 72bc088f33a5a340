package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/geospec/geospec/internal/membership"
)

// WithRecords runs only the etcd of a data folder, for as long as use does.
func WithRecords(ctx context.Context, data string, use func(endpoint string) error) (err error) {
	c := &Cluster{}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.lock(data); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	etcd, endpoint, err := startEtcd(ctx, filepath.Join(data, "records"), scratch, true, 0)
	if err != nil {
		return err
	}
	defer etcd.Close()
	client, err := membership.Connect([]string{endpoint}, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := revokeLeases(ctx, client); err != nil {
		return err
	}
	return use(endpoint)
}
