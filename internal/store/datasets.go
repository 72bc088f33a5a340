package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/fault"
)

// ErrNoDataset reports a dataset that was never uploaded whole, or was deleted.
var ErrNoDataset = errors.New("is not in the store")

// datasetID matches a hash and nothing else, so that no folder of a user's is ever
// taken for a dataset.
var datasetID = regexp.MustCompile(`^[0-9a-f]{64}$`)

func manifestKey(id string) string { return "datasets/" + id + "/manifest" }

func objectKey(id string, object int) string { return fmt.Sprintf("datasets/%s/%06d", id, object) }

// Dataset opens a stored dataset.
func (s *Store) Dataset(ctx context.Context, id string) (*dataset.Dataset, error) {
	if !datasetID.MatchString(id) {
		return nil, fault.Inputf("dataset %q %w", id, ErrNoDataset)
	}
	encoded, err := s.bucket.ReadAll(ctx, manifestKey(id))
	switch {
	case missing(err):
		return nil, fault.Inputf("dataset %s %w", id, ErrNoDataset)
	case err != nil:
		return nil, err
	case dataset.IDOf(encoded) != id:
		return nil, fmt.Errorf("the manifest of dataset %s is damaged", id)
	}
	return dataset.Parse(encoded, func(ctx context.Context, object int, offset, length int64) (io.ReadCloser, error) {
		return s.bucket.NewRangeReader(ctx, objectKey(id, object), offset, length, nil)
	})
}

// PutDataset stores the objects that body holds back to back, each checked against
// its hash, and last the manifest, which makes the dataset visible. A failure
// removes what was stored, so no other upload of this dataset may be under way.
func (s *Store) PutDataset(ctx context.Context, d *dataset.Dataset, body io.Reader) (err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, s.DeleteDataset(context.WithoutCancel(ctx), d.ID))
		}
	}()
	for i, object := range d.Manifest.GetObjects() {
		err := s.put(ctx, objectKey(d.ID, i), func(w io.Writer) error {
			hash := sha256.New()
			_, err := io.CopyN(io.MultiWriter(w, hash), body, int64(object.GetSize()))
			if errors.Is(err, io.EOF) {
				return fault.Inputf("the upload ended inside object %d", i)
			}
			if err == nil && !bytes.Equal(hash.Sum(nil), object.GetSha256()) {
				return fault.Inputf("object %d of the upload does not match its hash", i)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.TouchDataset(ctx, d)
}

// TouchDataset writes a dataset's manifest, which records the time of its upload.
func (s *Store) TouchDataset(ctx context.Context, d *dataset.Dataset) error {
	return s.put(ctx, manifestKey(d.ID), func(w io.Writer) error {
		_, err := w.Write(d.Encoded)
		return err
	})
}

// DeleteDataset hides a dataset and then removes it.
func (s *Store) DeleteDataset(ctx context.Context, id string) error {
	if !datasetID.MatchString(id) {
		return fmt.Errorf("%q is not a dataset's id", id)
	}
	if err := s.bucket.Delete(ctx, manifestKey(id)); err != nil && !missing(err) {
		return err
	}
	return s.deleteFolder("datasets/" + id + "/")
}

// Datasets returns when each dataset, whole or not, was last written to.
func (s *Store) Datasets(ctx context.Context) (map[string]time.Time, error) {
	ids, err := s.folders(ctx, "datasets/")
	if err != nil {
		return nil, err
	}
	uploaded := make(map[string]time.Time)
	for _, id := range ids {
		if !datasetID.MatchString(id) {
			continue
		}
		// Storing any object changes the time of its folder.
		if info, err := os.Stat(filepath.Join(s.dir, "datasets", id)); err == nil {
			uploaded[id] = info.ModTime()
		}
	}
	return uploaded, nil
}
