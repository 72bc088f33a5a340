package formats

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	zipMagic   = "PK\x03\x04"
	bufferSize = 64 << 10
)

// input is a file's bytes after decompression.
type input struct {
	*bufio.Reader
	plain   *io.SectionReader // the same bytes, if they allow random access
	raw     *meter
	cleanup []func()
}

// meter counts the bytes read from the caller's reader, and stops with the context.
type meter struct {
	ctx context.Context
	r   io.Reader
	n   int64
	err error // the reader's or the context's, to tell it from damaged data
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p)
	m.n += int64(n)
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

// expander reads from a decompressor, within the limit on expansion.
type expander struct {
	r      io.Reader
	method string
	raw    *meter
	n      int64
}

func (e *expander) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	e.n += int64(n)
	if err := checkExpansion(e.n, e.raw.n); err != nil {
		return 0, withHint(err, ": if it is sound, decompress it first")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = e.explain(err)
	}
	return n, err
}

func (e *expander) explain(err error) error {
	switch {
	case e.raw.err != nil:
		return e.raw.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return faultf(0, "the %s data is truncated", e.method)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return faultf(0, "the zstd window is over the limit of %d MiB: decompress the file first", maxZstdWindow>>20)
	}
	return faultf(0, "the %s data is damaged: %v", e.method, err)
}

func checkExpansion(expanded, compressed int64) error {
	if expanded > freeExpansion && expanded/maxExpansion > compressed {
		return faultf(0, "the compressed data expands more than %d times, which is the limit", maxExpansion)
	}
	return nil
}

// openInput removes one layer of compression, which it knows by content alone.
func openInput(ctx context.Context, r io.Reader) (*input, error) {
	in := &input{plain: randomAccess(r), raw: &meter{ctx: ctx, r: r}}
	in.Reader = bufio.NewReaderSize(in.raw, bufferSize)
	var e *expander
	switch {
	case in.startsWith("\x1f\x8b"):
		e = &expander{method: "gzip", raw: in.raw}
		z, err := gzip.NewReader(in.Reader)
		if err != nil {
			return nil, e.explain(err)
		}
		e.r = z
	case in.startsWith("\x28\xb5\x2f\xfd"), in.startsWith("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		z, err := zstd.NewReader(in.Reader, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderMaxMemory(maxZstdWindow))
		if err != nil {
			return nil, fmt.Errorf("starting the zstd decoder: %w", err)
		}
		in.cleanup = append(in.cleanup, z.Close)
		e = &expander{r: z, method: "zstd", raw: in.raw}
	}
	if e != nil {
		in.Reader, in.plain = bufio.NewReaderSize(e, bufferSize), nil
	}
	if err := in.refuseContainers(); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *input) close() {
	for _, f := range in.cleanup {
		f()
	}
}

// startsWith leaves a failure to read for the next read to meet again.
func (in *input) startsWith(magic string) bool {
	head, _ := in.Peek(len(magic))
	return string(head) == magic
}

// refuseContainers names the wrappings that would otherwise be reported as
// bad text.
func (in *input) refuseContainers() error {
	head, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, kind := range []struct {
		offset      int
		magic, name string
	}{
		{0, "\x1f\x8b", "compressed twice"},
		{0, "\x28\xb5\x2f\xfd", "compressed twice"},
		{0, "\xfd7zXZ\x00", "compressed with xz"},
		{4, "1AY&SY", "compressed with bzip2"},
		{257, "ustar\x00", "a tar archive"},
		{257, "ustar  \x00", "a tar archive"},
	} {
		if bytes.HasPrefix(head[min(kind.offset, len(head)):], []byte(kind.magic)) {
			return faultf(0, "the file is %s: unpack it first", kind.name)
		}
	}
	return nil
}

// randomAccess returns what is left of r if r can seek, as a pipe cannot.
func randomAccess(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := file.Seek(0, io.SeekEnd)
	if _, back := file.Seek(start, io.SeekStart); err != nil || back != nil || end <= start {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// unread gives random access to the bytes after the first offset, all of which
// must have been read. A stream is copied to a temporary file.
func (in *input) unread(offset int64) (*io.SectionReader, error) {
	if in.plain != nil {
		return io.NewSectionReader(in.plain, offset, in.plain.Size()-offset), nil
	}
	file, err := os.CreateTemp("", "geospec-input-")
	if err != nil {
		return nil, fmt.Errorf("making a temporary copy of the input: %w", err)
	}
	// Where an open file can be unlinked, not even a crash leaves it behind.
	unlinked := os.Remove(file.Name()) == nil
	in.cleanup = append(in.cleanup, func() {
		_ = file.Close()
		if !unlinked {
			_ = os.Remove(file.Name())
		}
	})
	size, err := io.Copy(struct{ io.Writer }{file}, in.Reader)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, size), nil
}
