package formats

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"io"
	"math"
)

// WriteNPZ writes the whole matrix in CSR form with float64 values, as
// scipy.sparse.save_npz does without compression. It calls m.Rows up to three
// times, once for each array.
func WriteNPZ(w io.Writer, m Matrix) error {
	index, indexSize := "<i4", 4
	if m.entries() > math.MaxInt32 {
		index, indexSize = "<i8", 8
	}
	z := npzWriter{archive: zip.NewWriter(w), out: bufio.NewWriterSize(nil, bufferSize)}

	z.array("format", "|S3", nil, func() error {
		_, err := z.out.WriteString("csr")
		return err
	})
	z.array("shape", "<i8", []int{2}, func() error {
		z.put(uint64(m.Vertices), 8)
		z.put(uint64(m.Vertices), 8)
		return nil
	})
	z.array("indptr", index, []int{m.Vertices + 1}, func() error {
		var end uint64
		z.put(end, indexSize)
		return m.eachRow(func(_ int, cols []uint32, _ []float64) error {
			end += uint64(len(cols))
			z.put(end, indexSize)
			return z.err
		})
	})
	z.array("indices", index, []int{int(m.entries())}, func() error {
		return m.eachRow(func(_ int, cols []uint32, _ []float64) error {
			for _, col := range cols {
				z.put(uint64(col), indexSize)
			}
			return z.err
		})
	})
	z.array("data", "<f8", []int{int(m.entries())}, func() error {
		if !m.Weighted {
			for left := m.entries(); left > 0 && z.err == nil; left-- {
				z.put(math.Float64bits(1), 8)
			}
			return nil
		}
		return m.eachRow(func(_ int, cols []uint32, weights []float64) error {
			for i := range cols {
				weight := 1.0
				if weights != nil {
					weight = weights[i]
				}
				z.put(math.Float64bits(weight), 8)
			}
			return z.err
		})
	})
	if z.err != nil {
		return z.err
	}
	return z.archive.Close()
}

// npzWriter keeps its first error, and does nothing after it.
type npzWriter struct {
	archive *zip.Writer
	out     *bufio.Writer
	word    [8]byte
	err     error
}

func (z *npzWriter) keep(err error) {
	if z.err == nil {
		z.err = err
	}
}

func (z *npzWriter) array(name, dtype string, shape []int, values func() error) {
	if z.err != nil {
		return
	}
	member, err := z.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
	if err != nil {
		z.err = err
		return
	}
	z.out.Reset(member)
	z.keep(WriteNPYHeader(z.out, dtype, shape...))
	z.keep(values())
	z.keep(z.out.Flush())
}

// put writes the low size bytes of a value.
func (z *npzWriter) put(value uint64, size int) {
	binary.LittleEndian.PutUint64(z.word[:], value)
	_, err := z.out.Write(z.word[:size])
	z.keep(err)
}
