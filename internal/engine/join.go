package engine

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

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

	// Strip is [StripRows] for the job's first layout, and must not change with later
	// ones. 0 takes it from this layout.
	Strip int

	// Archive, if not nil, keeps finished pieces outside the engines.
	Archive Archive

	// MaxEntries, if not 0, ends the join once this engine's rows have more.
	MaxEntries int64

	// Progress, if not nil, is told concurrently what share of the join is done, were
	// all engines as far as this one.
	Progress func(share float64)
}

// joiner is the state of one join.
type joiner struct {
	*router
	join   *graph.Join
	done   tileSet // by any engine, before this one began to test
	report func(pairs int64)
}

// PairsTested returns how many pairs this engine has tested. It may be called at
// any time.
func (e *Engine) PairsTested() int64 { return e.pairsTested.Load() }

// Join builds the missing rows of a threshold graph, by spatial search where that is
// faster and otherwise by tiles. The graph is the same.
func (e *Engine) Join(ctx context.Context, spec JoinSpec) (Loaded, error) {
	var loaded Loaded
	err := e.together(func() error { // so that a failure does not leave peers waiting
		pays, cost, err := e.indexPays(ctx, spec)
		if pays {
			loaded, err = e.search(ctx, spec, SlabRows(e.Rows(), e.rows), waveRows(e.Rows(), cost))
		} else if err == nil {
			loaded, err = e.joinTiles(ctx, spec)
		}
		return err
	})
	return loaded, err
}

// joinTiles builds the missing rows from all pairs. Between them the engines test
// each pair of vertices at most once, and none whose outcome they can find in a
// holding or in the archive. Each edge goes to the owners of both ends.
func (e *Engine) joinTiles(ctx context.Context, spec JoinSpec) (Loaded, error) {
	if spec.Strip == 0 {
		spec.Strip = StripRows(e.Rows(), spec.Vectors.Dim(), e.Layout.Engines)
	}
	j := &joiner{router: newRouter(e, spec), join: graph.NewJoin(spec.Vectors.Dim(), spec.Threshold)}
	j.done = j.newSet()
	if e.Holders != nil {
		if err := j.salvage(ctx); err != nil {
			return Loaded{}, err
		}
	}
	if err := j.round(func() error { return j.testAll(ctx) }); err != nil {
		return Loaded{}, err
	}
	if spec.Archive != nil {
		if err := spec.Archive.Finish(ctx); err != nil {
			return Loaded{}, err
		}
	}

	e.vectors = spec.Vectors
	var wanted []int
	for strip, engines := range j.wanters {
		if slices.Contains(engines, e.Rank) {
			wanted = append(wanted, strip)
		}
	}
	storage := make([][]uint32, e.Threads)
	return e.build(ctx, len(wanted), func(thread, i int) (graph.CSR, error) {
		strip := j.span(wanted[i])
		rows := graph.Assemble(strip.First, strip.Len(), j.take(wanted[i]), storage[thread])
		storage[thread] = rows.Cols
		return rows, nil
	})
}

// row is some of a strip's tiles, by their other strips.
type row struct {
	strip  int
	others []int
}

// deal cuts the tiles that are still to test into runs of equally many pairs, and
// returns this engine's. It sets up the report of progress.
func (j *joiner) deal() []row {
	open := func(visit func(a, b int)) {
		j.each(func(tile, a, b int) {
			if !j.done.has(tile) && j.wanted(a, b) {
				visit(a, b)
			}
		})
	}
	var total, before, own int64
	open(func(a, b int) { total += j.pairs(a, b) })
	var rows []row
	open(func(a, b int) {
		pairs := j.pairs(a, b)
		if (before+pairs/2)/(total/int64(j.Layout.Engines)+1) == int64(j.Rank) {
			if len(rows) == 0 || rows[len(rows)-1].strip != a {
				rows = append(rows, row{strip: a})
			}
			rows[len(rows)-1].others = append(rows[len(rows)-1].others, b)
			own += pairs
		}
		before += pairs
	})

	var tested atomic.Int64
	left := float64(total) / max(1, float64(j.Rows())*float64(j.Rows()-1)/2)
	j.report = func(pairs int64) {
		j.pairsTested.Add(pairs)
		if share := float64(tested.Add(pairs)) / float64(max(own, 1)); j.Progress != nil {
			j.Progress(1 - left*(1-share))
		}
	}
	if own == 0 && j.Progress != nil {
		j.Progress(1)
	}
	return rows
}

func (j *joiner) testAll(ctx context.Context) error {
	// An engine keeps about as many strips prepared as it owns.
	for rows := range slices.Chunk(j.deal(), j.strips/j.Layout.Engines+3) {
		if err := j.testRows(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

// testRows keeps the rows' own strips prepared, and streams the others past them.
func (j *joiner) testRows(ctx context.Context, rows []row) error {
	prepared := make([]*graph.Strip, j.strips)
	err := j.parallel(ctx, len(rows), func(_, i int) (err error) {
		prepared[rows[i].strip], err = j.prepare(ctx, rows[i].strip)
		return err
	})
	if err != nil {
		return err
	}
	var inner [][2]int
	meets := make(map[int][]int) // by foreign strip
	for _, r := range rows {
		for _, b := range r.others {
			if prepared[b] != nil {
				inner = append(inner, [2]int{r.strip, b})
			} else {
				meets[b] = append(meets[b], r.strip)
			}
		}
	}

	// A foreign strip is one long task, so that it is made once. The short tasks
	// among prepared strips come last and fill the gaps.
	foreign := slices.Sorted(maps.Keys(meets))
	return j.parallel(ctx, len(foreign)+len(inner), func(_, task int) error {
		if task >= len(foreign) {
			a, b := inner[task-len(foreign)][0], inner[task-len(foreign)][1]
			return j.test(a, b, prepared[a], prepared[b])
		}
		b := foreign[task]
		strip, err := j.prepare(ctx, b)
		for _, a := range meets[b] {
			if err == nil {
				err = context.Cause(ctx)
			}
			if err != nil {
				break
			}
			err = j.test(a, b, prepared[a], strip)
		}
		return err
	})
}

func (j *joiner) prepare(ctx context.Context, number int) (*graph.Strip, error) {
	strip := j.span(number)
	rows := make([]float32, strip.Len()*j.Vectors.Dim())
	if err := j.Vectors.Fill(ctx, rows, strip.First); err != nil {
		return nil, err
	}
	return j.join.Prepare(rows), nil
}

func (j *joiner) test(a, b int, first, second *graph.Strip) error {
	piece := graph.Piece{A: j.span(a).First, B: j.span(b).First, Pairs: j.join.Pairs(first, second)}
	j.report(j.pairs(a, b))
	if j.Archive != nil {
		j.Archive.Add(piece)
	}
	return j.deliver(piece)
}
