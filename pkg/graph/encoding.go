package graph

import (
	"errors"
	"fmt"
	"io"

	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/internal/raw"
)

// The binary forms below are little-endian. Whatever stores them records a
// format version beside them.

// MaxChunkEntries is the most entries that [ReadEntries] accepts.
const MaxChunkEntries = 1 << 19

// WriteEntries writes the number of entries and the number of weights, as 64-bit
// integers, then the rows, the columns and the weights.
func WriteEntries(w io.Writer, e Entries) error {
	header := []int{len(e.Rows), len(e.Weights)}
	return writeAll(w, raw.Bytes(header), raw.Bytes(e.Rows), raw.Bytes(e.Cols), raw.Bytes(e.Weights))
}

// ReadEntries reads what [WriteEntries] wrote.
func ReadEntries(r io.Reader) (Entries, error) {
	var header [2]int
	if err := readAll(r, raw.Bytes(header[:])); err != nil {
		return Entries{}, err
	}
	count, weights := header[0], header[1]
	if count < 0 || count > MaxChunkEntries || weights != 0 && weights != count {
		return Entries{}, fmt.Errorf("a chunk claims %d entries and %d weights", count, weights)
	}
	e := Entries{Rows: make([]uint32, count), Cols: make([]uint32, count)}
	if weights > 0 {
		e.Weights = make([]float64, count)
	}
	return e, readAll(r, raw.Bytes(e.Rows), raw.Bytes(e.Cols), raw.Bytes(e.Weights))
}

// WriteCSR writes the first vertex, the number of rows and the number of weights,
// then the offsets, all as 64-bit integers, then the columns and the weights.
// The offsets must start at 0.
func WriteCSR(w io.Writer, c CSR) error {
	header := []int{c.First, c.Len(), len(c.Weights)}
	return writeAll(w, raw.Bytes(header), raw.Bytes(c.Offsets), raw.Bytes(c.Cols), raw.Bytes(c.Weights))
}

// ReadCSR reads one shard that [WriteCSR] wrote, of a graph with at most so many
// entries.
func ReadCSR(r io.Reader, maxEntries int64) (CSR, error) {
	var header [3]int
	if err := readAll(r, raw.Bytes(header[:])); err != nil {
		return CSR{}, err
	}
	rows, weights := header[1], header[2]
	if rows < 1 || rows > PanelSize {
		return CSR{}, fmt.Errorf("a shard claims %d rows", rows)
	}
	c := CSR{First: header[0], Offsets: make([]int, rows+1)}
	if err := readAll(r, raw.Bytes(c.Offsets)); err != nil {
		return CSR{}, err
	}
	count := c.Offsets[rows]
	if count < 0 || int64(count) > maxEntries || weights != 0 && weights != count {
		return CSR{}, fmt.Errorf("a shard claims %d entries and %d weights", count, weights)
	}
	c.Cols = make([]uint32, count)
	if weights > 0 {
		c.Weights = make([]float64, count)
	}
	return c, readAll(r, raw.Bytes(c.Cols), raw.Bytes(c.Weights))
}

// WriteRows writes a shard as it lies in memory, for another process of the same release.
func WriteRows(w io.Writer, r *Rows) error {
	header := []int{r.First, r.Count, len(r.tiles), len(r.runs), len(r.cols), len(r.weights)}
	return writeAll(w, raw.Bytes(header), raw.Bytes(r.tiles), raw.Bytes(r.runs), raw.Bytes(r.cols), raw.Bytes(r.weights))
}

// ReadRows reads what [WriteRows] wrote, and trusts it.
func ReadRows(from io.Reader) (*Rows, error) {
	var header [6]int
	if err := readAll(from, raw.Bytes(header[:])); err != nil {
		return nil, err
	}
	r := &Rows{First: header[0], Count: header[1], tiles: make(tiles, header[2]), runs: make([]kernel.Run, header[3]), cols: make([]uint16, header[4])}
	if header[5] > 0 {
		r.weights = make([]float64, header[5])
	}
	return r, readAll(from, raw.Bytes(r.tiles), raw.Bytes(r.runs), raw.Bytes(r.cols), raw.Bytes(r.weights))
}

func writeAll(w io.Writer, parts ...[]byte) error {
	for _, part := range parts {
		if len(part) == 0 {
			continue
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func readAll(r io.Reader, parts ...[]byte) error {
	for _, part := range parts {
		if _, err := io.ReadFull(r, part); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
	return nil
}
