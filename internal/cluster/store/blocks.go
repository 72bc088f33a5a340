package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// blockBytes is the unit in which objects are checked, so that reading a range costs
// little more than the range. It is part of the format of sealed objects.
const blockBytes = 64 << 10

func blockHash(key string, block int64) *xxhash.Digest {
	return xxhash.NewWithSeed(xxhash.Sum64String(key) + uint64(block))
}

// blockSum is the XXH64 of a block, seeded by the XXH64 of its object's key plus its number.
func blockSum(key string, block int64, data []byte) uint64 {
	hash := blockHash(key, block)
	_, _ = hash.Write(data) // which cannot fail
	return hash.Sum64()
}

// blockReader delivers no byte before its whole block has been checked.
type blockReader struct {
	stored  io.ReadCloser
	key     string
	trailer int // the bytes after each block that are not content
	sound   func(block int64, stored []byte) bool

	buffer []byte
	block  int64  // the next to be read
	skip   int    // the bytes of it that lie before the range
	left   int64  // of the range; negative if it has no end
	ready  []byte // checked and not yet delivered
	err    error  // to return after those
}

// openBlocks reads a range of an object's content, as open does. sound is shown each
// block with its trailer, or as much of it as there is.
func (s *Store) openBlocks(ctx context.Context, key string, offset, length int64, trailer int, sound func(block int64, stored []byte) bool) (io.ReadCloser, error) {
	first, stride, span := offset/blockBytes, int64(blockBytes+trailer), int64(-1)
	if length >= 0 {
		span = ((offset+length+blockBytes-1)/blockBytes - first) * stride
	}
	stored, err := s.open(ctx, key, first*stride, span)
	if err != nil {
		return nil, err
	}
	return &blockReader{
		stored: stored, key: key, trailer: trailer, sound: sound,
		buffer: make([]byte, stride), block: first, skip: int(offset % blockBytes), left: length,
	}, nil
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.advance()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

// advance makes the next block ready, and returns io.EOF if there is none after it.
func (r *blockReader) advance() error {
	if r.left == 0 {
		return io.EOF
	}
	n, err := io.ReadFull(r.stored, r.buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !r.sound(r.block, r.buffer[:n]) {
		return fmt.Errorf("%s %w: block %d does not match its checksum", r.key, ErrDamaged, r.block)
	}
	content := r.buffer[:n-r.trailer]
	if r.ready = content[min(r.skip, len(content)):]; r.left > 0 {
		r.ready = r.ready[:min(int64(len(r.ready)), r.left)]
		r.left -= int64(len(r.ready))
	}
	r.block, r.skip = r.block+1, 0
	return err
}

func (r *blockReader) Close() error {
	r.ready, r.err = nil, os.ErrClosed
	return r.stored.Close()
}
