package store

import (
	"context"
	"fmt"
	"io"
	"regexp"
)

// plainName is what may become part of a key.
var plainName = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// Part names one run of rows of a job's array. The epoch is in the key, so an
// attempt that has been replaced cannot overwrite its successor's arrays.
type Part struct {
	Job      string
	Epoch    uint64
	Array    string
	FirstRow int
}

func (p Part) key() (string, error) {
	if !plainName.MatchString(p.Job) || !plainName.MatchString(p.Array) {
		return "", fmt.Errorf("job %q cannot have an array %q", p.Job, p.Array)
	}
	return fmt.Sprintf("jobs/%s/%d/%s-%010d", p.Job, p.Epoch, p.Array, p.FirstRow), nil
}

// WritePart stores what write produces, which it may be asked to do again.
func (s *Store) WritePart(ctx context.Context, part Part, write func(io.Writer) error) error {
	key, err := part.key()
	if err != nil {
		return err
	}
	return s.put(ctx, key, write)
}

// OpenPart reads a part.
func (s *Store) OpenPart(ctx context.Context, part Part) (io.ReadCloser, error) {
	key, err := part.key()
	if err != nil {
		return nil, err
	}
	return s.open(ctx, key, 0, -1)
}
