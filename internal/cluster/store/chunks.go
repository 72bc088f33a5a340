package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"github.com/geospec/geospec/internal/dataset"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// chunk is one of a dataset's objects. It was checked against the manifest's SHA-256 when
// it was uploaded, and then sealed.
//
// One from before objects were sealed has only that hash, which covers the whole. So its
// first read checks the whole and notes a checksum for each block, and every range is
// then checked against those.
type chunk struct {
	store  *Store
	key    string
	listed *geospecv1.Object

	mu   sync.Mutex
	sums []uint64
}

func (s *Store) chunks(g Generation, d *dataset.Dataset) []*chunk {
	var chunks []*chunk
	for i, object := range d.Manifest.GetObjects() {
		chunks = append(chunks, &chunk{store: s, key: objectKey(g.name(), i), listed: object})
	}
	return chunks
}

// scan checks the whole of a bare chunk. What it has shown to visit is sound only if it returns nil.
func (c *chunk) scan(ctx context.Context, visit func(block []byte)) error {
	r, err := c.store.open(ctx, c.key, 0, -1)
	if err != nil {
		return err
	}
	defer r.Close()
	if uint64(r.size) != c.listed.GetSize() {
		return wrongSize(c.key, r.size, int64(c.listed.GetSize()))
	}
	hash, buffer := sha256.New(), make([]byte, min(r.size, blockBytes))
	for left := r.size; left > 0; left -= blockBytes {
		block := buffer[:min(left, blockBytes)]
		if _, err := io.ReadFull(r, block); err != nil {
			return err
		}
		hash.Write(block)
		visit(block)
	}
	if !bytes.Equal(hash.Sum(nil), c.listed.GetSha256()) {
		return fmt.Errorf("%s %w: it does not match its hash", c.key, ErrDamaged)
	}
	return nil
}

func (c *chunk) check(ctx context.Context) error {
	return drain(c.open(ctx, 0, int64(c.listed.GetSize())+1)) // one byte more takes in the last block
}

func (c *chunk) blockSums(ctx context.Context) ([]uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sums == nil {
		var sums []uint64
		if err := c.scan(ctx, func(block []byte) { sums = append(sums, blockSum(c.key, int64(len(sums)), block)) }); err != nil {
			return nil, err
		}
		c.sums = sums
	}
	return c.sums, nil
}

func (c *chunk) open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	return c.store.openSealedOr(ctx, c.key, offset, length, func() (io.ReadCloser, error) { return c.openBare(ctx, offset, length) })
}

func (c *chunk) openBare(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	size := int64(c.listed.GetSize())
	sums, err := c.blockSums(ctx)
	if err != nil {
		return nil, err
	}
	return c.store.openBlocks(ctx, c.key, offset, max(0, min(length, size-offset)), 0, func(block int64, stored []byte) bool {
		return blockSum(c.key, block, stored) == sums[block]
	})
}

// withRemedy says how a dataset's loss is mended.
func withRemedy(err error) error {
	if Lost(err) {
		return fmt.Errorf("%w; submit the file again to repair it", err)
	}
	return err
}

// remedied gives the errors of a chunk's reader their remedy.
type remedied struct{ io.ReadCloser }

func (r remedied) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	return n, withRemedy(err)
}
