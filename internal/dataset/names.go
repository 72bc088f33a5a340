package dataset

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// maxNameBytes is far above what any file reader accepts.
const maxNameBytes = 1 << 24

// appendName stores a name as its length, a varint, and its bytes.
func appendName(dst, name []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(name))), name...)
}

// NameReader reads the names of a dataset's rows in order.
type NameReader struct {
	In   *bufio.Reader
	name []byte
}

// Next returns the next name, which is valid until the following call.
func (r *NameReader) Next() ([]byte, error) {
	size, err := binary.ReadUvarint(r.In)
	if err == nil && size > maxNameBytes {
		err = fmt.Errorf("one claims %d bytes", size)
	}
	if err == nil {
		r.name = slices.Grow(r.name[:0], int(size))[:size]
		_, err = io.ReadFull(r.In, r.name)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the vertex names: %w", err)
	}
	return r.name, nil
}

// Printable makes a user's bytes fit for a protobuf string and a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
