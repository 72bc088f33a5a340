package cli

import (
	"io"
	"sync/atomic"
)

// seekable is a file, or a part of one.
type seekable interface {
	io.ReadSeeker
	io.ReaderAt
}

// countingReader knows how far it has come, whether it is read in order or not.
type countingReader struct {
	seekable
	offset, scattered atomic.Int64
}

// share takes the size of the whole.
func (r *countingReader) share(size int64) float64 {
	return float64(max(r.offset.Load(), r.scattered.Load())) / float64(max(size, 1))
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.seekable.Read(p)
	r.offset.Add(int64(n))
	return n, err
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.seekable.ReadAt(p, offset)
	r.scattered.Add(int64(n))
	return n, err
}

func (r *countingReader) Seek(offset int64, whence int) (int64, error) {
	at, err := r.seekable.Seek(offset, whence)
	r.offset.Store(at)
	return at, err
}
