package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"gocloud.dev/blob"
)

const (
	writeBuffer = 256 << 10
	writeStep   = 1 << 20 // the most that counts as one step of progress

	// An upload to S3 holds one part more than it sends at a time.
	partsAtOnce = 2
)

// class says whether an object may use the end of a disk.
type class int

const (
	bulk        class = iota // what jobs and uploads make
	bookkeeping              // small, and needed even to delete the others
)

// put stores an object whole or not at all, and durably, since etcd may name it as
// soon as put returns. It calls write once for each try. If the object's folder is
// removed meanwhile, the result is as if one had come after the other.
func (s *Store) put(ctx context.Context, key string, class class, write func(io.Writer) error) error {
	return s.retry(ctx, "writing "+key, func(t *try) error {
		err := s.putOnce(t, key, class, write)
		if _, own := errors.AsType[*finalError](err); !own && full(err) {
			return final(fmt.Errorf("%w: writing %s in %s: %w", ErrFull, key, s, err))
		}
		return err
	})
}

func (s *Store) putBytes(ctx context.Context, key string, data []byte) error {
	return s.put(ctx, key, bookkeeping, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (s *Store) putOnce(t *try, key string, class class, write func(io.Writer) error) error {
	if err := s.tree.present(); err != nil {
		return err
	}
	var file *os.File // nil in a bucket
	w, err := s.bucket.NewWriter(t.ctx, key, &blob.WriterOptions{
		ContentType: "application/octet-stream", MaxConcurrency: partsAtOnce,
		BeforeWrite: func(as func(any) bool) error {
			as(&file)
			return nil
		},
	})
	if err != nil {
		return err
	}
	closed := false
	defer func() {
		if !closed {
			t.cancel(nil)
			_ = w.Close() // which now discards the object
		}
		if file != nil {
			_ = os.Remove(file.Name()) // fileblob leaves it if closing fails
		}
	}()

	t.rest()
	out := &sink{try: t, w: w}
	if file != nil && class == bulk {
		out.w = &sparing{Writer: w, file: file}
	}
	buffered := bufio.NewWriterSize(out, writeBuffer)
	if err := write(buffered); err != nil && out.err == nil {
		return final(err)
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	if file != nil {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	t.wait()
	closed = true
	if err := w.Close(); err != nil {
		return err
	}
	return s.tree.settle(key)
}

// sink remembers the store's failure, to tell it from one of the producer's.
type sink struct {
	try *try
	w   io.Writer
	err error
}

func (s *sink) Write(p []byte) (written int, _ error) {
	defer s.try.rest()
	for s.err == nil && written < len(p) {
		if s.err = s.try.ctx.Err(); s.err == nil {
			s.try.wait()
			var n int
			n, s.err = s.w.Write(p[written:min(len(p), written+writeStep)])
			written += n
		}
	}
	return written, s.err
}

func full(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || s3Full(err)
}
