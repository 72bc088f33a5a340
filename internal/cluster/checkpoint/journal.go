package checkpoint

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/geospec/geospec/internal/cluster/wire"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/internal/spool"
	"github.com/geospec/geospec/pkg/linalg"
)

// ErrDiverged reports an algorithm that asked for other operations than those in the
// journal, as it may on a coordinator of another architecture.
var ErrDiverged = errors.New("the solver's operations are not those of its checkpoint")

// Journal records each batch of operations as the SHA-256 hash of its request, then
// the float64 results of its reductions. It lives in a scratch file, since it grows
// with a job's running time.
type Journal struct {
	file *os.File
	out  *bufio.Writer
	in   *bufio.Reader // the part still to replay
}

// NewJournal returns an empty journal.
func NewJournal() (*Journal, error) {
	file, err := spool.New("")
	if err != nil {
		return nil, err
	}
	return &Journal{file: file, out: bufio.NewWriterSize(file, 32<<10)}, nil
}

// Close frees the scratch file.
func (j *Journal) Close() error { return j.file.Close() }

// Clear forgets every batch.
func (j *Journal) Clear() error { return j.replace(func(io.Writer) error { return nil }) }

func (j *Journal) replace(fill func(io.Writer) error) error {
	j.out.Reset(j.file)
	if _, err := j.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := j.file.Truncate(0); err != nil {
		return err
	}
	if err := fill(j.out); err != nil {
		return err
	}
	whole, err := j.contents()
	j.in = bufio.NewReader(whole)
	return err
}

func (j *Journal) contents() (io.Reader, error) {
	size, err := j.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(j.file, 0, size+int64(j.out.Buffered())), errors.Join(err, j.out.Flush())
}

func (j *Journal) copyTo(w io.Writer) error {
	whole, err := j.contents()
	if err == nil {
		_, err = io.Copy(w, whole)
	}
	return err
}

// Record appends a batch.
func (j *Journal) Record(first uint64, ops []linalg.Op, results [][]float64) error {
	sum := hashOf(first, ops)
	_, err := j.out.Write(sum[:])
	for _, values := range results {
		_, err = j.out.Write(raw.Bytes(values)) // a buffered writer keeps its first error
	}
	if err != nil {
		return fmt.Errorf("writing the journal to a scratch file: %w", err)
	}
	return nil
}

// Replay returns the results of the next batch of a journal that has been read.
func (j *Journal) Replay(first uint64, ops []linalg.Op) ([][]float64, error) {
	var sum [sha256.Size]byte
	if _, err := io.ReadFull(j.in, sum[:]); err != nil || sum != hashOf(first, ops) {
		return nil, errors.Join(ErrDiverged, err)
	}
	results := make([][]float64, len(ops))
	for i, op := range ops {
		size := engine.ResultSize(op)
		if size == 0 {
			continue
		}
		results[i] = make([]float64, size)
		if _, err := io.ReadFull(j.in, raw.Bytes(results[i])); err != nil {
			return nil, errors.Join(ErrDiverged, err)
		}
	}
	return results, nil
}

func hashOf(first uint64, ops []linalg.Op) [sha256.Size]byte {
	data := binary.AppendUvarint(nil, first)
	for _, op := range ops {
		data = wire.AppendOp(data, op)
	}
	return sha256.Sum256(data)
}
