package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	storev1 "github.com/geospec/geospec/proto/geospec/store/v1"
)

// An array from before objects were sealed is bare. It stays as it is, and gets a sealed
// companion that holds, as little-endian 64-bit words, the [blockSum] of each of its blocks.
// The last block is always shorter than blockBytes, and may be empty.
const sumsSuffix = "-sums"

// AddChecksums gives a finished job's bare arrays their companions. It passes over one that
// is already known to be damaged.
func (s *Store) AddChecksums(ctx context.Context, record *storev1.JobRecord) error {
	named, err := namedParts(record)
	if err != nil {
		return err
	}
	stored, err := s.names(ctx, path.Dir(recordKey(record.GetJob().GetId(), record.GetEpoch()))+"/")
	if err != nil {
		return err
	}
	for key, part := range named {
		if name := path.Base(key); !slices.Contains(stored, name) || slices.Contains(stored, name+sumsSuffix+sealSuffix) {
			continue
		}
		err := s.putSealed(ctx, key+sumsSuffix, func(w io.Writer) error { return s.writeSums(ctx, w, key, part.size) })
		if err != nil && !Lost(err) {
			return err
		}
	}
	return nil
}

func (s *Store) writeSums(ctx context.Context, w io.Writer, key string, size int64) error {
	r, err := s.openUnchecked(ctx, key, size)
	if err != nil {
		return err
	}
	defer r.Close()
	for block, buffer := int64(0), make([]byte, blockBytes); ; block++ {
		n, err := io.ReadFull(r, buffer)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if err := binary.Write(w, binary.LittleEndian, blockSum(key, block, buffer[:n])); err != nil || n < blockBytes {
			return err
		}
	}
}

// openBare reads a bare array, and reports whether it has a companion to be checked against.
func (s *Store) openBare(ctx context.Context, key string, size int64) (_ io.ReadCloser, checked bool, _ error) {
	sums, err := contents(s.openSealed(ctx, key+sumsSuffix, 0, -1))
	if errors.Is(err, ErrMissing) {
		r, err := s.openUnchecked(ctx, key, size)
		return r, false, err
	} else if err != nil {
		return nil, false, err
	}
	r, err := s.openBlocks(ctx, key, 0, -1, 0, func(block int64, stored []byte) bool {
		at := sumBytes * block
		return at < int64(len(sums)) && blockSum(key, block, stored) == binary.LittleEndian.Uint64(sums[at:])
	})
	return r, true, err
}

// openUnchecked reads a bare array that has no companion. All that can be checked is
// its size, unless that is given as 0, and that it is not a sealed one under a wrong name.
func (s *Store) openUnchecked(ctx context.Context, key string, size int64) (io.ReadCloser, error) {
	r, err := s.open(ctx, key, 0, -1)
	if err != nil {
		return nil, err
	}
	start := make([]byte, min(r.size, int64(len(sealMagic))))
	switch _, err = io.ReadFull(r, start); {
	case err != nil:
	case string(start) == sealMagic:
		err = fmt.Errorf("%s %w: it holds an object of another name", key, ErrDamaged)
	case size > 0 && r.size != size:
		err = wrongSize(key, r.size, size)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), r), r}, nil
}
