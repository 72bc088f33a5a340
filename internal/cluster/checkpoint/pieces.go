package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/geospec/geospec/internal/cluster/store"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
)

// Pieces is the finished pieces of a job's join. A piece is the same whoever makes it,
// so an object counts as soon as it is whole, whatever its epoch.
//
// An object is a heading, an index with a line for each piece, and the 4-byte values of
// each piece. A tile's piece has the first rows of its strips in the index, and its
// pairs as values. A spatial search's piece is a
// shard: the index has its first row and its number of rows, and the values are the
// length of each row and then the columns.
type Pieces struct {
	Store *store.Store
	Job   string
	Strip int // the rows in a strip
}

type (
	heading   struct{ version, numerics, strip, pieces int }
	indexLine struct{ a, b, values int }
)

func tilesFolder(job string) store.Saved  { return store.Saved{Job: job, Folder: "pieces"} }
func shardsFolder(job string) store.Saved { return store.Saved{Job: job, Folder: "shards"} }

// TileObjects lists a job's objects of tiles.
func TileObjects(ctx context.Context, s *store.Store, job string) ([]string, error) {
	return s.SavedObjects(ctx, tilesFolder(job))
}

// WriteTiles stores an object.
func (p Pieces) WriteTiles(ctx context.Context, object string, pieces []graph.Piece) error {
	index := make([]indexLine, len(pieces))
	for i, piece := range pieces {
		index[i] = indexLine{piece.A, piece.B, len(piece.Pairs)}
	}
	return p.write(ctx, tilesFolder(p.Job), object, index, func(i int) []byte { return raw.Bytes(pieces[i].Pairs) })
}

// ReadTiles passes on an object's wanted pieces, up to any damage. It shows wanted each
// piece without its pairs.
func (p Pieces) ReadTiles(ctx context.Context, object string, wanted func(graph.Piece) bool, found func(graph.Piece) error) error {
	return read(ctx, p, tilesFolder(p.Job), object,
		func(line indexLine) bool { return wanted(graph.Piece{A: line.a, B: line.b}) },
		func(line indexLine, pairs []graph.Pair) error {
			return found(graph.Piece{A: line.a, B: line.b, Pairs: pairs})
		})
}

// shardsFormat begins an object's name with the first rows of its first and last shards.
const shardsFormat = "%d-%d-"

// WriteShards stores an object, whose name ends as given.
func (p Pieces) WriteShards(ctx context.Context, suffix string, shards []*graph.Rows) error {
	index, first, last := make([]indexLine, len(shards)), graph.MaxVertices, 0
	for i, rows := range shards {
		index[i] = indexLine{rows.First, rows.Count, rows.Count + len(rows.CSR().Cols)}
		first, last = min(first, rows.First), max(last, rows.First)
	}
	return p.write(ctx, shardsFolder(p.Job), fmt.Sprintf(shardsFormat, first, last)+suffix, index, func(i int) []byte {
		rows, values := shards[i].CSR(), make([]uint32, 0, index[i].values)
		for row := range rows.Len() {
			values = append(values, uint32(rows.Offsets[row+1]-rows.Offsets[row]))
		}
		return raw.Bytes(append(values, rows.Cols...))
	})
}

// ShardObjects lists the objects that may hold a wanted shard of a graph of so many rows.
func (p Pieces) ShardObjects(ctx context.Context, rows int, wanted func(first int) bool) ([]string, error) {
	objects, err := p.Store.SavedObjects(ctx, shardsFolder(p.Job))
	return slices.DeleteFunc(objects, func(object string) bool {
		var first, last int
		_, err := fmt.Sscanf(object, shardsFormat, &first, &last)
		for ; err == nil && first <= min(last, rows-1); first += graph.ShardSize(rows) {
			if wanted(first) {
				return false
			}
		}
		return true
	}), err
}

// ReadShards passes on an object's wanted shards, up to any damage.
func (p Pieces) ReadShards(ctx context.Context, object string, wanted func(first int) bool, found func(graph.CSR)) error {
	return read(ctx, p, shardsFolder(p.Job), object, func(line indexLine) bool { return wanted(line.a) },
		func(line indexLine, values []uint32) error {
			rows := graph.CSR{First: line.a, Offsets: make([]int, line.b+1), Cols: values[line.b:]}
			for row, length := range values[:line.b] {
				rows.Offsets[row+1] = rows.Offsets[row] + int(length)
			}
			found(rows)
			return nil
		})
}

func (p Pieces) write(ctx context.Context, folder store.Saved, object string, index []indexLine, values func(piece int) []byte) error {
	return p.Store.WriteSaved(ctx, folder, object, func(w io.Writer) error {
		err := cmp.Or(writeSection(w, raw.Bytes([]heading{{Version, engine.Numerics, p.Strip, len(index)}})), writeSection(w, raw.Bytes(index)))
		for i := 0; i < len(index) && err == nil; i++ {
			err = writeSection(w, values(i))
		}
		return err
	})
}

func read[T any](ctx context.Context, p Pieces, folder store.Saved, object string, wanted func(indexLine) bool, found func(indexLine, []T) error) (err error) {
	defer func() { err = orUnreadable(ctx, p.Store, err) }()
	r, err := p.Store.OpenSaved(ctx, folder, object, 0, -1)
	if err != nil {
		return orDamaged(err)
	}
	defer r.Close()
	head, err := readSection[heading](r, 1)
	if err != nil {
		return err
	}
	if head[0] != (heading{Version, engine.Numerics, p.Strip, head[0].pieces}) {
		return fmt.Errorf("%w, or from another release", ErrDamaged)
	}
	index, err := readSection[indexLine](r, head[0].pieces)
	if err != nil || !slices.ContainsFunc(index, wanted) {
		return err
	}
	for _, line := range index {
		values, err := readSection[T](r, line.values)
		if err == nil && wanted(line) {
			err = found(line, values)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeSection(w io.Writer, section []byte) error {
	_, err := w.Write(section)
	return err
}

func readSection[T any](r io.Reader, count int) ([]T, error) {
	values := make([]T, count)
	_, err := io.ReadFull(r, raw.Bytes(values))
	return values, orDamaged(err)
}
