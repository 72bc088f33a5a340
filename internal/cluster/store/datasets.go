package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"

	"golang.org/x/sync/errgroup"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/spool"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

const (
	heldInMemory = 32 << 20 // a larger object of an upload waits in a scratch file
	checksAtOnce = 4
)

// ErrNoDataset reports a dataset that was never uploaded whole, or was deleted. It is
// [ErrMissing], but need not be a loss.
var ErrNoDataset = fmt.Errorf("is not in the store%.0w", ErrMissing)

// datasetID matches a hash and nothing else, so that no folder of a user's is ever
// taken for a dataset.
var datasetID = regexp.MustCompile(`^[0-9a-f]{64}$`)

func manifestKey(id string) string { return "datasets/" + id + "/manifest" }

func objectKey(id string, object int) string { return fmt.Sprintf("datasets/%s/%06d", id, object) }

// Dataset opens a stored dataset. Every read of it is checked.
func (s *Store) Dataset(ctx context.Context, id string) (*dataset.Dataset, error) {
	d, _, err := s.openDataset(ctx, id)
	return d, err
}

func (s *Store) openDataset(ctx context.Context, id string) (*dataset.Dataset, []*chunk, error) {
	if !datasetID.MatchString(id) {
		return nil, nil, fault.Inputf("dataset %q %w", id, ErrNoDataset)
	}
	g, err := s.Generation(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := s.readAll(ctx, manifestKey(g.name()))
	switch {
	case errors.Is(err, ErrMissing):
		return nil, nil, fault.Inputf("dataset %s %w", id, ErrNoDataset)
	case err != nil:
		return nil, nil, err
	case dataset.IDOf(encoded) != id:
		return nil, nil, withRemedy(fmt.Errorf("%s %w: it does not match its hash", manifestKey(g.name()), ErrDamaged))
	}
	var chunks []*chunk
	d, err := dataset.Parse(encoded, func(ctx context.Context, object int, offset, length int64) (io.ReadCloser, error) {
		r, err := chunks[object].open(ctx, offset, length)
		if err != nil {
			return nil, withRemedy(err)
		}
		return remedied{r}, nil
	})
	if err == nil {
		chunks = s.chunks(g, d)
	}
	return d, chunks, err
}

// CheckDataset reads all of a dataset, and fails unless it is there and sound.
func (s *Store) CheckDataset(ctx context.Context, id string) error {
	_, chunks, err := s.openDataset(ctx, id)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(checksAtOnce)
	for _, c := range chunks {
		group.Go(func() error { return c.check(ctx) })
	}
	return group.Wait()
}

// PutDataset stores the objects that body holds back to back, each checked against
// its hash, and last the manifest, which makes the dataset visible. It replaces any
// that are there, and so repairs them.
//
// An upload that fails stays, unseen, until its deletion is recorded.
func (s *Store) PutDataset(ctx context.Context, d *dataset.Dataset, body io.Reader) error {
	g, err := s.Generation(ctx, d.ID)
	if err != nil {
		return err
	}
	for i, object := range d.Manifest.GetObjects() {
		if err := s.putObject(ctx, g.name(), i, object, body); err != nil {
			return err
		}
	}
	return s.putBytes(ctx, manifestKey(g.name()), d.Encoded)
}

// putObject takes a whole object from body before it writes any, since the write may
// have to be repeated.
func (s *Store) putObject(ctx context.Context, id string, i int, object *geospecv1.Object, body io.Reader) error {
	size, hash := int64(min(object.GetSize(), math.MaxInt64)), sha256.New()
	body = io.TeeReader(body, hash)
	var held io.ReaderAt
	var err error
	if size <= heldInMemory {
		data := make([]byte, size)
		_, err = io.ReadFull(body, data)
		held = bytes.NewReader(data)
	} else {
		var file *os.File
		if file, err = spool.New(""); err != nil {
			return err
		}
		defer file.Close()
		_, err = io.CopyN(file, body, size)
		held = file
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Inputf("the upload ended inside object %d", i)
	case err != nil:
		return err
	case !bytes.Equal(hash.Sum(nil), object.GetSha256()):
		return fault.Inputf("object %d of the upload does not match its hash", i)
	}
	return s.putSealed(ctx, objectKey(id, i), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(held, 0, size))
		return err
	})
}
