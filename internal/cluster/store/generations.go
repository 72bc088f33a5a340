package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// marker is the content of an object whose key says everything: the layout's version.
const marker = "1\n"

// readerPrefix starts the name of a marker, in a dataset's folder, for a finished job
// that reads the dataset. It keeps the dataset even if etcd has forgotten the job.
const readerPrefix = "reader-"

// Generation is one place for a dataset. A store cannot refuse a deposed leader's
// removal, so a place whose removal was left unfinished is retired, and the dataset's
// next upload goes to the next. Nearly every dataset stays at number 0.
type Generation struct {
	Dataset string
	Number  uint64
}

// name is that of the generation's folder under datasets/.
func (g Generation) name() string {
	if g.Number == 0 {
		return g.Dataset
	}
	return fmt.Sprintf("%s.%d", g.Dataset, g.Number)
}

func (g Generation) prefix() string { return "datasets/" + g.name() + "/" }

func (g Generation) check() error {
	if !datasetID.MatchString(g.Dataset) {
		return fmt.Errorf("%q is not a dataset's id", g.Dataset)
	}
	return nil
}

func retiredPrefix(dataset string) string { return "retired/" + dataset + "/" }

// Generation returns the place where a dataset is, or would be put.
func (s *Store) Generation(ctx context.Context, dataset string) (Generation, error) {
	g := Generation{Dataset: dataset}
	if err := g.check(); err != nil {
		return g, err
	}
	retired, err := s.names(ctx, retiredPrefix(dataset))
	for _, name := range retired {
		if number, err := strconv.ParseUint(name, 10, 64); err == nil {
			g.Number = max(g.Number, number+1)
		}
	}
	return g, err
}

// Retire ends the use of a generation for ever.
func (s *Store) Retire(ctx context.Context, g Generation) error {
	if err := g.check(); err != nil {
		return err
	}
	return s.putBytes(ctx, retiredPrefix(g.Dataset)+strconv.FormatUint(g.Number, 10), []byte(marker))
}

// DeleteDataset hides a generation and then removes it.
func (s *Store) DeleteDataset(ctx context.Context, g Generation) error {
	if err := g.check(); err != nil {
		return err
	}
	if err := s.deleteObject(ctx, manifestKey(g.name())); err != nil {
		return err
	}
	return s.deleteFolder(ctx, g.prefix())
}

// HasReaders reports whether a finished job in the store reads a generation.
func (s *Store) HasReaders(ctx context.Context, g Generation) (bool, error) {
	names, err := s.names(ctx, g.prefix())
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, readerPrefix) }), err
}

func (s *Store) readerKey(ctx context.Context, dataset, job string) (string, error) {
	if !plainName.MatchString(job) {
		return "", fmt.Errorf("%q is not a job's id", job)
	}
	g, err := s.Generation(ctx, dataset)
	return g.prefix() + readerPrefix + job, err
}

// AddReader notes that a finished job reads a dataset.
func (s *Store) AddReader(ctx context.Context, dataset, job string) error {
	key, err := s.readerKey(ctx, dataset, job)
	if err != nil {
		return err
	}
	return s.putBytes(ctx, key, []byte(marker))
}

// DeleteReader undoes AddReader.
func (s *Store) DeleteReader(ctx context.Context, dataset, job string) error {
	key, err := s.readerKey(ctx, dataset, job)
	if err != nil {
		return err
	}
	return s.deleteObject(ctx, key)
}
