// Package store keeps a cluster's bulk data, datasets and result arrays, in a
// blob store. Every key is made here, from ids that have been checked.
package store

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/gcerrors"

	"github.com/geospec/geospec/internal/fault"
)

// Store is safe for concurrent use.
type Store struct {
	bucket *blob.Bucket
	dir    string
}

// Open opens a folder, given as a path or a file:// URL, and makes it if need be.
// All the coordinators and workers of a cluster must see the same one.
func Open(location string) (*Store, error) {
	if strings.Contains(location, "://") {
		u, err := url.Parse(location)
		if err != nil || u.Scheme != "file" || u.Host != "" || u.Path == "" {
			return nil, fault.Inputf("the store must be a folder or a URL such as file:///var/lib/geospec, not %q", location)
		}
		location = u.Path
	}
	dir, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	bucket, err := fileblob.OpenBucket(dir, &fileblob.Options{
		CreateDir: true, DirFileMode: 0o700,
		NoTempDir: true, // a rename from the temporary folder fails across mounts
		Metadata:  fileblob.MetadataDontWrite,
	})
	if err != nil {
		return nil, fault.Inputf("opening the store: %w", err)
	}
	return &Store{bucket: bucket, dir: dir}, nil
}

// Close releases the store.
func (s *Store) Close() error { return s.bucket.Close() }

// put stores an object whole or not at all, and durably, since etcd may name it
// as soon as put returns.
func (s *Store) put(ctx context.Context, key string, write func(io.Writer) error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	var file *os.File
	w, err := s.bucket.NewWriter(ctx, key, &blob.WriterOptions{
		ContentType: "application/octet-stream",
		BeforeWrite: func(as func(any) bool) error {
			as(&file)
			return nil
		},
	})
	if err != nil {
		return err
	}
	if err = write(w); err == nil && file != nil {
		err = file.Sync()
	}
	if err != nil {
		abandon()
		_ = w.Close() // which discards the object
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	for folder := key; folder != "."; {
		folder = filepath.Dir(folder)
		f, err := os.Open(filepath.Join(s.dir, folder))
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// deleteFolder removes every object under a prefix that ends in a slash.
func (s *Store) deleteFolder(prefix string) error {
	// The bucket's own Delete would leave the folders behind.
	return os.RemoveAll(filepath.Join(s.dir, prefix))
}

// folders lists the names directly under a prefix that ends in a slash.
func (s *Store) folders(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	for objects := s.bucket.List(&blob.ListOptions{Prefix: prefix, Delimiter: "/"}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(object.Key, prefix), "/"))
	}
}

func missing(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }
