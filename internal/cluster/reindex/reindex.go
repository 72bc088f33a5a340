// Package reindex rebuilds the records in etcd from their copies in the store.
package reindex

import (
	"context"
	"errors"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
)

// Report sorts the jobs in a store by what [Jobs] did with them.
type Report struct {
	Recovered  []string          `json:"recovered"`
	Known      int               `json:"known"`      // etcd had a record or a deletion
	Unfinished []string          `json:"unfinished"` // no record in etcd or the store
	Unreadable map[string]string `json:"unreadable"` // why, for each job
}

// Jobs adds to etcd the record of each finished job in the store that it lacks. An etcd
// that no cluster uses becomes that of the store's. Jobs changes nothing in the store,
// may be repeated, and may run beside the cluster's coordinators.
func Jobs(ctx context.Context, etcd *clientv3.Client, blobs *store.Store) (*Report, error) {
	cluster, err := blobs.Owner(ctx)
	if err != nil {
		return nil, err
	}
	if cluster == "" {
		return nil, fault.Inputf("no cluster has claimed the store %s: check that it is mounted, or else start a coordinator on it first", blobs)
	}
	if ours, err := records.Succeed(ctx, etcd, cluster); err != nil {
		return nil, err
	} else if !ours {
		return nil, fault.Inputf("this etcd has the jobs or a running coordinator of a cluster with another store than %s: stop its coordinators if it has no jobs, or else use an empty etcd", blobs)
	}
	ids, err := blobs.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Recovered: []string{}, Unfinished: []string{}, Unreadable: map[string]string{}}
	for _, id := range ids {
		if err := report.restore(ctx, etcd, blobs, id); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func (r *Report) restore(ctx context.Context, etcd *clientv3.Client, blobs *store.Store, id string) error {
	if known, err := records.Known(ctx, etcd, id); err != nil || known {
		r.Known++
		return err
	}
	record, err := blobs.Record(ctx, id)
	switch {
	case errors.Is(err, store.ErrMissing):
		r.Unfinished = append(r.Unfinished, id)
		return nil
	case err == nil:
		err = records.Readable(record)
	case !errors.Is(err, store.ErrDamaged):
		return err
	}
	if err == nil {
		r.Recovered = append(r.Recovered, id)
		return records.Restore(ctx, etcd, record)
	}
	r.Unreadable[id] = err.Error()
	return nil
}
