package store

import (
	"context"
	"fmt"
	"io"
)

// Saved names a folder of what a job saves in order to recover: one checkpoint, or
// the finished pieces of its join.
type Saved struct{ Job, Folder string }

func savedPrefix(job string) (string, error) {
	if !plainName.MatchString(job) {
		return "", fmt.Errorf("%q is not a job's id", job)
	}
	return "jobs/" + job + "/saved/", nil
}

func (f Saved) prefix() (string, error) {
	prefix, err := savedPrefix(f.Job)
	if err == nil && !plainName.MatchString(f.Folder) {
		err = fmt.Errorf("a job cannot save a folder %q", f.Folder)
	}
	return prefix + f.Folder + "/", err
}

func (f Saved) key(name string) (string, error) {
	prefix, err := f.prefix()
	if err == nil && !plainName.MatchString(name) {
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
	return s.putSealed(ctx, key, write)
}

// OpenSaved reads part of an object, or with a length of -1 the rest of it.
func (s *Store) OpenSaved(ctx context.Context, folder Saved, name string, offset, length int64) (io.ReadCloser, error) {
	key, err := folder.key(name)
	if err != nil {
		return nil, err
	}
	return s.openSealed(ctx, key, offset, length)
}

// SavedObjects lists the names in a folder, in order.
func (s *Store) SavedObjects(ctx context.Context, folder Saved) ([]string, error) {
	prefix, err := folder.prefix()
	if err != nil {
		return nil, err
	}
	return s.sealedNames(ctx, prefix)
}

// SavedFolders lists a job's folders.
func (s *Store) SavedFolders(ctx context.Context, job string) ([]string, error) {
	prefix, err := savedPrefix(job)
	if err != nil {
		return nil, err
	}
	return s.names(ctx, prefix)
}

// DeleteSaved removes a folder.
func (s *Store) DeleteSaved(ctx context.Context, folder Saved) error {
	prefix, err := folder.prefix()
	if err != nil {
		return err
	}
	return s.deleteFolder(ctx, prefix)
}
