// Package verify reads all that a store holds, and compares it with the jobs' records.
package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/geospec/geospec/internal/cluster/records"
	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// Report lists what is not as it should be.
type Report struct {
	Sound     int       `json:"sound"` // the number of objects that passed
	Damaged   []Finding `json:"damaged"`
	Missing   []Finding `json:"missing"`
	Unchecked []string  `json:"unchecked"` // objects that have no checksum
	NoRecord  []string  `json:"no_record"` // folders that no job's record names
}

// Finding is an object and what is wrong with it.
type Finding struct {
	Key   string `json:"key"`
	Cause string `json:"cause"`
}

// Store checks every object, and changes nothing. It goes by the records in table, and
// where that is nil or has none, by their copies in the store. The cluster may be running.
func Store(ctx context.Context, blobs *store.Store, table *records.Table) (*Report, error) {
	if owner, err := blobs.Owner(ctx); err != nil {
		return nil, err
	} else if owner == "" {
		return nil, fault.Inputf("no cluster has claimed the store %s: check that it is mounted", blobs)
	}
	c := &check{
		blobs: blobs, table: table, readers: map[string][]string{},
		Report: &Report{Damaged: []Finding{}, Missing: []Finding{}, Unchecked: []string{}, NoRecord: []string{}},
	}
	jobs, err := c.jobs(ctx)
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = c.job(ctx, jobs[i])
	}
	if err != nil {
		return nil, err
	}
	stored, err := blobs.DatasetIDs(ctx)
	datasets := sortedSet(slices.AppendSeq(stored, maps.Keys(c.readers)))
	for i := 0; i < len(datasets) && err == nil; i++ {
		err = c.dataset(ctx, datasets[i])
	}
	return c.Report, err
}

func sortedSet(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}

type check struct {
	*Report
	blobs   *store.Store
	table   *records.Table
	readers map[string][]string // the jobs of each dataset
}

// jobs lists those in the store or in etcd.
func (c *check) jobs(ctx context.Context) ([]string, error) {
	ids, err := c.blobs.Jobs(ctx)
	if err != nil || c.table == nil {
		return ids, err
	}
	for record, err := range c.table.After(ctx, "") {
		if err != nil {
			return nil, err
		}
		ids = append(ids, record.GetJob().GetId())
	}
	return sortedSet(ids), nil
}

// record returns a job's record or nil, and whether it was where it should be.
func (c *check) record(ctx context.Context, id string) (record *storev1.JobRecord, inPlace bool, err error) {
	if c.table != nil {
		if record, err = c.table.Get(ctx, id); !errors.Is(err, records.ErrNotFound) {
			return record, true, err
		}
	}
	if record, err = c.blobs.Record(ctx, id); store.Lost(err) {
		return nil, false, nil
	}
	return record, c.table == nil, err
}

func (c *check) job(ctx context.Context, id string) error {
	record, inPlace, err := c.record(ctx, id)
	if err != nil {
		return err
	}
	verdicts, err := c.blobs.VerifyJob(ctx, id, record)
	if err != nil {
		return err
	}
	for _, dataset := range job.DatasetIDs(record.GetJob().GetSpec()) {
		c.readers[dataset] = append(c.readers[dataset], id)
	}
	if !inPlace && len(verdicts) > 0 {
		c.NoRecord = append(c.NoRecord, fmt.Sprintf("jobs/%s/", id))
	}
	return c.add(ctx, verdicts, []string{id})
}

func (c *check) dataset(ctx context.Context, id string) error {
	verdicts, err := c.blobs.VerifyDataset(ctx, id)
	if err != nil {
		return err
	}
	if len(c.readers[id]) == 0 {
		c.NoRecord = append(c.NoRecord, fmt.Sprintf("datasets/%s/", id))
	}
	return c.add(ctx, verdicts, c.readers[id])
}

// add enters verdicts in the report. An object counts as missing only if one of the jobs
// that need it is still there, since they may have been deleted meanwhile.
func (c *check) add(ctx context.Context, verdicts store.Verdicts, needers []string) error {
	for _, key := range slices.Sorted(maps.Keys(verdicts)) {
		switch verdict := verdicts[key]; {
		case verdict == nil:
			c.Sound++
		case errors.Is(verdict, store.ErrUnchecked):
			c.Unchecked = append(c.Unchecked, key)
		case errors.Is(verdict, store.ErrDamaged):
			c.Damaged = append(c.Damaged, Finding{key, verdict.Error()})
		default:
			if needed, err := c.anyRemains(ctx, needers); err != nil {
				return err
			} else if needed {
				c.Missing = append(c.Missing, Finding{key, verdict.Error()})
			}
		}
	}
	return nil
}

func (c *check) anyRemains(ctx context.Context, jobs []string) (bool, error) {
	for _, id := range jobs {
		if record, _, err := c.record(ctx, id); record != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}
