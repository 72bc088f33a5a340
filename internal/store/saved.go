package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
)

// Saved names a folder of what a job saves in order to recover: one checkpoint, or
// the finished pieces of its join.
type Saved struct{ Job, Folder string }

var savedName = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

func savedPrefix(job string) (string, error) {
	if !plainName.MatchString(job) {
		return "", fmt.Errorf("%q is not a job's id", job)
	}
	return "jobs/" + job + "/saved/", nil
}

func (f Saved) prefix() (string, error) {
	prefix, err := savedPrefix(f.Job)
	if err == nil && !savedName.MatchString(f.Folder) {
		err = fmt.Errorf("a job cannot save a folder %q", f.Folder)
	}
	return prefix + f.Folder + "/", err
}

func (f Saved) key(name string) (string, error) {
	prefix, err := f.prefix()
	if err == nil && !savedName.MatchString(name) {
		err = fmt.Errorf("a job cannot save an object %q", name)
	}
	return prefix + name, err
}

// WriteSaved stores what write produces, which it may be asked to do again.
func (s *Store) WriteSaved(ctx context.Context, folder Saved, name string, write func(io.Writer) error) error {
	key, err := folder.key(name)
	if err != nil {
		return err
	}
	return s.put(ctx, key, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 1<<20)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

// OpenSaved reads part of an object, or with a length of -1 the rest of it.
func (s *Store) OpenSaved(ctx context.Context, folder Saved, name string, offset, length int64) (io.ReadCloser, error) {
	key, err := folder.key(name)
	if err != nil {
		return nil, err
	}
	r, err := s.bucket.NewRangeReader(ctx, key, offset, length, nil)
	if missing(err) {
		return nil, fmt.Errorf("%s %w", key, ErrMissing)
	}
	return r, err
}

// SavedObjects lists the names in a folder, in order.
func (s *Store) SavedObjects(ctx context.Context, folder Saved) ([]string, error) {
	prefix, err := folder.prefix()
	if err != nil {
		return nil, err
	}
	return s.folders(ctx, prefix)
}

// SavedFolders lists a job's folders.
func (s *Store) SavedFolders(ctx context.Context, job string) ([]string, error) {
	prefix, err := savedPrefix(job)
	if err != nil {
		return nil, err
	}
	return s.folders(ctx, prefix)
}

// DeleteSaved removes a folder.
func (s *Store) DeleteSaved(_ context.Context, folder Saved) error {
	prefix, err := folder.prefix()
	if err != nil {
		return err
	}
	return s.deleteFolder(prefix)
}
