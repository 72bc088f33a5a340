package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gocloud.dev/blob/fileblob"
	"golang.org/x/sys/unix"

	"github.com/geospec/geospec/internal/fault"
)

// unfinishedSuffix ends the name of a file that is being written, or whose writer
// was killed. No key has it.
const unfinishedSuffix = ".tmp"

// folderTree does what fileblob does not: it syncs, removes folders, and reports a
// folder that cannot be read rather than calling it empty.
type folderTree string

func openFolder(path string) (*Store, error) {
	dir, err := filepath.Abs(path)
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
	if err := unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK); err != nil {
		return nil, errors.Join(fault.Inputf("the store %s cannot be written to: %w", dir, err), bucket.Close())
	}
	return &Store{bucket: bucket, tree: folderTree(dir), name: dir, limit: RetryLimit}, nil
}

func (f folderTree) path(key string) string { return filepath.Join(string(f), key) }

func (f folderTree) present() error {
	_, err := os.Stat(string(f))
	return err
}

func (f folderTree) settle(key string) error {
	for folder := key; folder != "."; {
		folder = filepath.Dir(folder)
		file, err := os.Open(f.path(folder))
		if errors.Is(err, fs.ErrNotExist) {
			return f.present() // the object has been removed already
		} else if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (f folderTree) list(_ *try, prefix string) ([]string, error) {
	files, err := os.ReadDir(f.path(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.present()
	} else if err != nil {
		return nil, err
	}
	var found []string
	for _, file := range files {
		found = append(found, file.Name())
	}
	return found, nil
}

func (f folderTree) remove(_ *try, prefix string) error {
	return errors.Join(os.RemoveAll(f.path(prefix)), f.present())
}
