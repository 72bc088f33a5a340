package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// reader reads a range of an object, and after a failure asks for the rest of it.
type reader struct {
	ctx   context.Context
	store *Store
	key   string
	next  int64 // the offset of the first byte not yet delivered
	end   int64 // negative for the object's end, until that is known
	size  int64 // of the object; negative until known
	err   error // that ended the reading

	stream *blob.Reader // nil between a failure and the next try
	try    *try         // the stream's
}

// open reads length bytes from an offset, or with a negative length the rest. A range
// is cut short at the object's end. Checking the bytes is left to the caller.
func (s *Store) open(ctx context.Context, key string, offset, length int64) (*reader, error) {
	if offset < 0 {
		return nil, fmt.Errorf("reading %s from offset %d", key, offset)
	}
	r := &reader{ctx: ctx, store: s, key: key, next: offset, end: -1, size: -1}
	if length >= 0 {
		r.end = offset + length
	}
	if err := s.retry(ctx, "reading "+key, r.connect); err != nil {
		return nil, err
	}
	return r, nil
}

func (s *Store) readAll(ctx context.Context, key string) ([]byte, error) {
	return contents(s.open(ctx, key, 0, -1))
}

// contents takes the results of opening an object, and returns all its bytes.
func contents(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (r *reader) connect(t *try) error {
	length := int64(-1)
	if r.end >= 0 {
		length = r.end - r.next
	}
	stream, err := r.store.bucket.NewRangeReader(t.ctx, r.key, r.next, length, nil)
	switch {
	case missing(err):
		if err := r.store.tree.present(); err != nil {
			return err
		}
		return final(fmt.Errorf("%s %w", r.key, ErrMissing))
	case s3Code(err) == "InvalidRange" && r.size < 0: // it starts at or beyond the object's end
		r.end = r.next
		if r.next == 0 {
			r.size = 0
		}
		return nil
	case err != nil:
		return err
	case r.size >= 0 && stream.Size() != r.size:
		_ = stream.Close()
		return final(fmt.Errorf("%s changed while it was being read", r.key))
	}
	if r.size = stream.Size(); r.end < 0 || r.end > r.size {
		r.end = r.size
	}
	r.stream, r.try, t.kept = stream, t, true
	t.rest()
	return nil
}

func (r *reader) Read(p []byte) (n int, _ error) {
	switch {
	case r.err != nil:
		return 0, r.err
	case r.next >= r.end:
		return 0, io.EOF
	case len(p) == 0:
		return 0, nil
	}
	if r.stream != nil && r.ctx.Err() == nil {
		if n, _ = r.take(p); n > 0 {
			return n, nil
		}
	}
	r.err = r.store.retry(r.ctx, "reading "+r.key, func(t *try) (err error) {
		if err = r.connect(t); err == nil {
			n, err = r.take(p)
		}
		return err
	})
	return n, r.err
}

// take returns at least a byte, or an error. It drops a stream that has failed.
func (r *reader) take(p []byte) (n int, err error) {
	r.try.wait()
	for n == 0 && err == nil {
		n, err = r.stream.Read(p)
	}
	r.try.rest()
	r.next += int64(n)
	if err != nil {
		r.drop()
	}
	if n > 0 {
		return n, nil
	} else if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return 0, err
}

func (r *reader) drop() {
	if r.stream != nil {
		_ = r.stream.Close() // nothing that was read depends on it
		r.try.end()
		r.stream = nil
	}
}

func (r *reader) Close() error {
	r.drop()
	r.err = os.ErrClosed
	return nil
}

// missing reports whether an object is absent from a store that is there.
func missing(err error) bool {
	return gcerrors.Code(err) == gcerrors.NotFound && !s3Misdirected(err)
}

// drain reads to the end of what was just opened.
func drain(r io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return errors.Join(err, r.Close())
}
