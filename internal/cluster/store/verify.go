package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gocloud.dev/blob"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// ErrUnchecked is the verdict on an object from before objects were sealed, until it is given checksums.
var ErrUnchecked = errors.New("has no checksum")

// Verdicts has, for the key of each object without the suffix of a sealed one, nil if it
// is sound, or else an error that is [ErrDamaged], [ErrMissing] or [ErrUnchecked].
type Verdicts map[string]error

// note records an object's verdict, or returns an error that is none.
func (v Verdicts) note(key string, err error) error {
	if err != nil && !Lost(err) && !errors.Is(err, ErrUnchecked) {
		return err
	}
	if !Lost(v[key]) { // a sound object does not excuse its bare twin
		v[key] = err
	}
	return nil
}

// DatasetIDs lists the datasets that have anything in the store.
func (s *Store) DatasetIDs(ctx context.Context) (ids []string, _ error) {
	folders, err := s.names(ctx, "datasets/")
	for _, folder := range folders {
		if id, _, _ := strings.Cut(folder, "."); datasetID.MatchString(id) {
			ids = append(ids, id)
		}
	}
	return slices.Compact(ids), err
}

// VerifyDataset reads a dataset's manifest, and every object that it lists.
func (s *Store) VerifyDataset(ctx context.Context, id string) (Verdicts, error) {
	g, err := s.Generation(ctx, id)
	if err != nil {
		return nil, err
	}
	verdicts := Verdicts{}
	_, chunks, err := s.openDataset(ctx, id)
	if failure := verdicts.note(manifestKey(g.name()), err); err != nil {
		return verdicts, failure
	}
	for _, c := range chunks {
		if err := verdicts.note(c.key, withRemedy(c.check(ctx))); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// VerifyJob reads every object of a job. Its record, which may be nil, says which must be
// there. Any other may go meanwhile, as a checkpoint does.
func (s *Store) VerifyJob(ctx context.Context, id string, record *storev1.JobRecord) (Verdicts, error) {
	var objects []*blob.ListObject
	prefix := "jobs/" + id + "/"
	err := s.retry(ctx, "listing "+prefix, func(t *try) (err error) {
		objects, err = bucketTree{s.bucket}.objects(t, &blob.ListOptions{Prefix: prefix})
		return err
	})
	if err != nil {
		return nil, err
	}
	named, err := namedParts(record)
	if err != nil {
		return nil, err
	}
	verdicts, absent := Verdicts{}, maps.Clone(named)
	for _, object := range objects {
		if strings.HasSuffix(object.Key, unfinishedSuffix) {
			continue
		}
		key, sealed := strings.CutSuffix(object.Key, sealSuffix)
		switch part := named[key]; {
		case sealed:
			err = drain(s.openSealed(ctx, key, 0, -1))
		case part.Array == resultArray:
			_, err = s.Result(ctx, record)
		default:
			r, checked, failure := s.openBare(ctx, key, part.size)
			if err = drain(r, failure); err == nil && !checked {
				err = fmt.Errorf("%s %w", key, ErrUnchecked)
			}
		}
		if errors.Is(err, ErrMissing) {
			continue
		}
		if err := verdicts.note(key, err); err != nil {
			return nil, err
		}
		delete(absent, key)
	}
	for key := range absent {
		verdicts[key] = fmt.Errorf("%s%s %w", key, sealSuffix, ErrMissing)
	}
	return verdicts, nil
}

// namedParts returns, by key, the parts that a record says are in the store, and its own copy.
func namedParts(record *storev1.JobRecord) (map[string]Part, error) {
	var parts []Part
	if record.GetResultSha256() != nil {
		parts = append(parts, ResultPart(record))
	}
	for _, array := range record.GetJob().GetArrays() {
		if array.GetEncoding() != "names" { // which is its dataset's
			parts = append(parts, ArrayParts(record, array)...)
		}
	}
	named := make(map[string]Part)
	if record.GetJob().GetResult() != nil || record.GetResultSha256() != nil {
		named[recordKey(record.GetJob().GetId(), record.GetEpoch())] = Part{}
	}
	for _, part := range parts {
		key, err := part.key()
		if err != nil {
			return nil, err
		}
		named[key] = part
	}
	return named, nil
}
