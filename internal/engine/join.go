package engine

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/models"
)

// Vectors gives any engine any rows of a matrix with a row for each vertex.
type Vectors interface {
	Dim() int

	// Fill sets dst to the rows from first on. It is called concurrently.
	Fill(ctx context.Context, dst []float32, first int) error
}

// ModelVectors is the latent rows of a model, as [Vectors].
type ModelVectors struct{ models.Model }

// Dim implements [Vectors].
func (m ModelVectors) Dim() int { return m.D }

// Fill implements [Vectors].
func (m ModelVectors) Fill(_ context.Context, dst []float32, first int) error {
	m.Model.Fill(dst, first)
	return nil
}

// JoinSpec describes a threshold graph.
type JoinSpec struct {
	Vectors   Vectors
	Threshold float64

	// MaxEntries, if not 0, ends the join once this engine's rows have more.
	MaxEntries int64

	// Progress, if not nil, is told concurrently what share of this engine's
	// pairs has been tested.
	Progress func(share float64)
}

// StripRows returns the most rows that the join handles as a unit. Larger strips
// mean fewer pieces to keep track of, and smaller ones less memory a thread.
func StripRows(rows, dim int) int {
	const usual, mostStrips, mostValues = 2048, 1024, 8 << 20
	size := usual
	for size*mostStrips < rows && size < graph.PanelSize {
		size *= 2
	}
	for size*dim > mostValues {
		size /= 2
	}
	return max(size, graph.ShardSize(rows))
}

// joiner is the state of one join.
type joiner struct {
	*Engine
	JoinSpec
	join     *graph.Join
	strips   []Span
	own      []int          // strip numbers
	prepared []*graph.Strip // by strip number, for those owned

	outboxes []outbox
	total    int64
	tested   atomic.Int64

	mu      sync.Mutex
	pieces  map[int][]graph.Piece // by the first vertex of an owned strip
	entries int64
}

type outbox struct {
	sync.Mutex
	*bufio.Writer
}

// Join builds the owned rows of a threshold graph. Between them the engines test
// each pair of vertices once, and each edge goes to the owners of both ends.
func (e *Engine) Join(ctx context.Context, spec JoinSpec) (Loaded, error) {
	j := &joiner{
		Engine: e, JoinSpec: spec,
		join:     graph.NewJoin(spec.Vectors.Dim(), spec.Threshold),
		strips:   e.Layout.Spans(StripRows(e.Rows(), spec.Vectors.Dim())),
		outboxes: make([]outbox, e.Layout.Engines),
		pieces:   make(map[int][]graph.Piece),
	}
	for number, strip := range j.strips {
		if strip.Owner == e.Rank {
			j.own = append(j.own, number)
		}
	}
	for peer := range j.outboxes {
		if peer != e.Rank {
			j.outboxes[peer].Writer = bufio.NewWriterSize(e.Peers.To(peer), outboxBytes)
		}
	}
	test := func() error { return j.testAll(ctx) }
	if err := e.together(append(e.forPeers(j.receive), test)...); err != nil {
		return Loaded{}, err
	}

	e.vectors = spec.Vectors
	loaded, err := e.build(ctx, len(j.own), func(i int) (graph.CSR, error) {
		strip := j.strips[j.own[i]]
		return graph.Assemble(strip.First, strip.Len(), j.take(strip.First)), nil
	})
	loaded.PairsTested = j.tested.Load()
	return loaded, err
}

// tests reports whether this engine, which owns strip a, tests it against strip
// b. Two owners split their strip pairs like the squares of a chessboard.
func (j *joiner) tests(a, b int) bool {
	if j.strips[b].Owner == j.Rank {
		return a <= b
	}
	return ((a+b)%2 == 0) == (a < b)
}

func (j *joiner) pairCount(a, b int) int64 {
	rows := int64(j.strips[a].Len())
	if a == b {
		return rows * (rows - 1) / 2
	}
	return rows * int64(j.strips[b].Len())
}

func (j *joiner) testAll(ctx context.Context) error {
	var foreign []int
	for b, strip := range j.strips {
		before := j.total
		for _, a := range j.own {
			if j.tests(a, b) {
				j.total += j.pairCount(a, b)
			}
		}
		if strip.Owner != j.Rank && j.total > before {
			foreign = append(foreign, b)
		}
	}
	j.prepared = make([]*graph.Strip, len(j.strips))
	defer func() { j.prepared = nil }()
	err := j.parallel(ctx, len(j.own), func(_, i int) (err error) {
		j.prepared[j.own[i]], err = j.prepare(ctx, j.own[i])
		return err
	})
	if err != nil {
		return err
	}

	// A foreign strip is one long task, so that it is made once. The short tasks
	// among owned strips come last and fill the gaps.
	err = j.parallel(ctx, len(foreign)+len(j.own)*len(j.own), func(_, task int) error {
		if task >= len(foreign) {
			task -= len(foreign)
			b := j.own[task%len(j.own)]
			return j.test(j.own[task/len(j.own)], b, j.prepared[b])
		}
		strip, err := j.prepare(ctx, foreign[task])
		for _, a := range j.own {
			if err == nil {
				err = context.Cause(ctx)
			}
			if err != nil {
				break
			}
			err = j.test(a, foreign[task], strip)
		}
		return err
	})
	if err != nil {
		return err
	}
	return j.together(j.forPeers(func(peer int) error {
		if err := j.send(peer, graph.Piece{}); err != nil {
			return err
		}
		return j.outboxes[peer].Flush()
	})...)
}

func (j *joiner) prepare(ctx context.Context, number int) (*graph.Strip, error) {
	strip := j.strips[number]
	rows := make([]float32, strip.Len()*j.Vectors.Dim())
	if err := j.Vectors.Fill(ctx, rows, strip.First); err != nil {
		return nil, err
	}
	return j.join.Prepare(rows), nil
}

// test joins the owned strip a with strip b, if that falls to this engine.
func (j *joiner) test(a, b int, strip *graph.Strip) error {
	if !j.tests(a, b) {
		return nil
	}
	piece := graph.Piece{A: j.strips[a].First, B: j.strips[b].First, Pairs: j.join.Pairs(j.prepared[a], strip)}
	if tested := j.tested.Add(j.pairCount(a, b)); j.Progress != nil {
		j.Progress(float64(tested) / float64(max(j.total, 1)))
	}
	if len(piece.Pairs) == 0 {
		return nil
	}
	if owner := j.strips[b].Owner; owner != j.Rank {
		if err := j.send(owner, piece); err != nil {
			return err
		}
	}
	return j.keep(piece)
}

// keep files a piece under each of its strips that this engine owns.
func (j *joiner) keep(piece graph.Piece) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, first := range slices.Compact([]int{piece.A, piece.B}) {
		if j.Layout.Owners[first/j.shardSize] == j.Rank {
			j.pieces[first] = append(j.pieces[first], piece)
			j.entries += int64(len(piece.Pairs))
		}
	}
	if j.MaxEntries > 0 && j.entries > j.MaxEntries {
		return fault.Inputf("the graph has more edges than fit in memory (over %d on one worker): raise the threshold",
			j.MaxEntries/2)
	}
	return nil
}

func (j *joiner) take(first int) []graph.Piece {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer delete(j.pieces, first)
	return j.pieces[first]
}

// send writes A, B and the number of pairs, then the pairs. An empty piece ends
// the stream.
func (j *joiner) send(peer int, piece graph.Piece) error {
	out := &j.outboxes[peer]
	out.Lock()
	defer out.Unlock()
	if _, err := out.Write(raw.Bytes([]int{piece.A, piece.B, len(piece.Pairs)})); err != nil {
		return err
	}
	_, err := out.Write(raw.Bytes(piece.Pairs))
	return err
}

func (j *joiner) receive(peer int) error {
	for in := j.Peers.From(peer); ; {
		var header [3]int
		if _, err := io.ReadFull(in, raw.Bytes(header[:])); err != nil || header[2] == 0 {
			return err
		}
		piece := graph.Piece{A: header[0], B: header[1], Pairs: make([]graph.Pair, header[2])}
		if _, err := io.ReadFull(in, raw.Bytes(piece.Pairs)); err != nil {
			return err
		}
		if err := j.keep(piece); err != nil {
			return err
		}
	}
}
