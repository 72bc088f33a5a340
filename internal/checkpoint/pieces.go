package checkpoint

import (
	"bufio"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/internal/store"
	"github.com/geospec/geospec/pkg/graph"
)

// Pieces is the finished pieces of a job's join. A piece is the same whoever tests it,
// so an object counts as soon as it is whole, whatever its epoch.
//
// An object is a heading, an index with a line for each piece, and the pairs of each
// piece. Each of those is followed by its CRC-32C.
type Pieces struct {
	Store *store.Store
	Job   string
	Strip int // the rows in a strip
}

type (
	heading   struct{ version, numerics, strip, pieces int }
	indexLine struct{ a, b, pairs int }
)

func piecesFolder(job string) store.Saved { return store.Saved{Job: job, Folder: "pieces"} }

// PieceObjects lists a job's objects of pieces.
func PieceObjects(ctx context.Context, s *store.Store, job string) ([]string, error) {
	return s.SavedObjects(ctx, piecesFolder(job))
}

// Write stores an object.
func (p Pieces) Write(ctx context.Context, object string, pieces []graph.Piece) error {
	index := make([]indexLine, len(pieces))
	sections := [][]byte{raw.Bytes([]heading{{Version, engine.Numerics, p.Strip, len(pieces)}}), raw.Bytes(index)}
	for i, piece := range pieces {
		index[i] = indexLine{piece.A, piece.B, len(piece.Pairs)}
		sections = append(sections, raw.Bytes(piece.Pairs))
	}
	return p.Store.WriteSaved(ctx, piecesFolder(p.Job), object, func(w io.Writer) error {
		for _, section := range sections {
			if _, err := w.Write(section); err != nil {
				return err
			}
			if _, err := w.Write(raw.Bytes([]uint32{crc32.Checksum(section, castagnoli)})); err != nil {
				return err
			}
		}
		return nil
	})
}

// Read passes on an object's wanted pieces, up to any damage. It shows wanted each
// piece without its pairs.
func (p Pieces) Read(ctx context.Context, object string, wanted func(graph.Piece) bool, found func(graph.Piece) error) error {
	stored, err := p.Store.OpenSaved(ctx, piecesFolder(p.Job), object, 0, -1)
	if err != nil {
		return orDamaged(err)
	}
	defer stored.Close()
	r := bufio.NewReader(stored)
	head, err := readSection[heading](r, 1)
	if err != nil {
		return err
	}
	if head[0] != (heading{Version, engine.Numerics, p.Strip, head[0].pieces}) {
		return fmt.Errorf("%w, or from another release", ErrDamaged)
	}
	index, err := readSection[indexLine](r, head[0].pieces)
	if err != nil {
		return err
	}
	isWanted := func(line indexLine) bool { return wanted(graph.Piece{A: line.a, B: line.b}) }
	if !slices.ContainsFunc(index, isWanted) {
		return nil
	}
	for _, line := range index {
		pairs, err := readSection[graph.Pair](r, line.pairs)
		if err == nil && isWanted(line) {
			err = found(graph.Piece{A: line.a, B: line.b, Pairs: pairs})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readSection[T any](r io.Reader, count int) ([]T, error) {
	values, sum := make([]T, count), make([]uint32, 1)
	for _, dst := range [][]byte{raw.Bytes(values), raw.Bytes(sum)} {
		if _, err := io.ReadFull(r, dst); err != nil {
			return nil, orDamaged(err)
		}
	}
	if sum[0] != crc32.Checksum(raw.Bytes(values), castagnoli) {
		return nil, fmt.Errorf("%w: it does not match its checksum", ErrDamaged)
	}
	return values, nil
}
