package store

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A sealed object carries its own checksums. sealMagic and then the content are cut into
// blocks of blockBytes, of which the last is always shorter and may be empty. Each block
// is followed by its [blockSum], little-endian. So a block fits only one place in one
// object, and an object that was cut short has no last block.
//
// The version is in the name, which ends in sealSuffix, so no damage to the bytes can
// change how they are read. The magic gives away an object that has lost its suffix.
const (
	sealSuffix = ".s1"
	sealMagic  = "geospec\x01"
	sumBytes   = 8
)

// putSealed is put for an object that carries its own checksums.
func (s *Store) putSealed(ctx context.Context, key string, write func(io.Writer) error) error {
	key += sealSuffix
	return s.put(ctx, key, bulk, func(w io.Writer) error {
		out := &sealer{w: w, key: key, sum: blockHash(key, 0)}
		if _, err := io.WriteString(out, sealMagic); err != nil {
			return err
		}
		if err := write(out); err != nil {
			return err
		}
		return out.endBlock()
	})
}

// sealer puts a checksum after each block that passes through it.
type sealer struct {
	w      io.Writer
	key    string
	block  int64
	filled int
	sum    *xxhash.Digest
}

func (s *sealer) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = s.w.Write(p[written:min(len(p), written+blockBytes-s.filled)])
		_, _ = s.sum.Write(p[written:][:n]) // which cannot fail
		written += n
		if s.filled += n; s.filled == blockBytes && err == nil {
			err = s.endBlock()
		}
	}
	return written, err
}

func (s *sealer) endBlock() error {
	_, err := s.w.Write(binary.LittleEndian.AppendUint64(nil, s.sum.Sum64()))
	s.block++
	s.filled, s.sum = 0, blockHash(s.key, s.block)
	return err
}

// openSealed reads length bytes of a sealed object's content from an offset, or with a
// negative length the rest. A range is cut short at the content's end, but one that
// starts in a block that is not there counts as damage.
func (s *Store) openSealed(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	if offset < 0 {
		return nil, errors.New("reading " + key + " from before its start")
	}
	key += sealSuffix
	return s.openBlocks(ctx, key, offset+int64(len(sealMagic)), length, sumBytes, func(block int64, stored []byte) bool {
		end := len(stored) - sumBytes
		return end >= 0 && blockSum(key, block, stored[:end]) == binary.LittleEndian.Uint64(stored[end:])
	})
}

// openSealedOr is openSealed for an object that may be from before objects were sealed,
// and is then left to bare.
func (s *Store) openSealedOr(ctx context.Context, key string, offset, length int64, bare func() (io.ReadCloser, error)) (io.ReadCloser, error) {
	r, err := s.openSealed(ctx, key, offset, length)
	if errors.Is(err, ErrMissing) {
		if earlier, failure := bare(); !errors.Is(failure, ErrMissing) {
			return earlier, failure
		}
	}
	return r, err
}

// sealedNames lists the sealed objects directly under a prefix, in order and without
// their suffix.
func (s *Store) sealedNames(ctx context.Context, prefix string) (sealed []string, _ error) {
	names, err := s.names(ctx, prefix)
	for _, name := range names {
		if name, is := strings.CutSuffix(name, sealSuffix); is {
			sealed = append(sealed, name)
		}
	}
	slices.Sort(sealed)
	return sealed, err
}
