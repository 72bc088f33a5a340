package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

const resultArray = "result"

// ResultPart names the place of a job's result, if that is too large for its record.
func ResultPart(record *storev1.JobRecord) Part {
	return Part{Job: record.GetJob().GetId(), Epoch: record.GetEpoch(), Array: resultArray}
}

// Result returns such a result's bytes, checked against the record's hash.
func (s *Store) Result(ctx context.Context, record *storev1.JobRecord) ([]byte, error) {
	encoded, err := contents(s.OpenPart(ctx, ResultPart(record)))
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(encoded); !bytes.Equal(sum[:], record.GetResultSha256()) {
		return nil, fmt.Errorf("the result of job %s %w: it does not match its hash", record.GetJob().GetId(), ErrDamaged)
	}
	return encoded, nil
}
