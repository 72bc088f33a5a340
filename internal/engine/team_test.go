package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// pipes links engines with no buffering at all, which is the hardest case for an
// exchange that must not deadlock.
type pipes struct {
	sent atomic.Int64
	in   []*io.PipeReader
	out  []*io.PipeWriter
}

func (p *pipes) Write(data []byte) (int, error) { p.sent.Add(int64(len(data))); return len(data), nil }

func (p *pipes) To(peer int) io.Writer   { return io.MultiWriter(p, p.out[peer]) }
func (p *pipes) From(peer int) io.Reader { return p.in[peer] }

func (p *pipes) Close() {
	for peer := range p.in {
		p.in[peer].CloseWithError(io.ErrClosedPipe)
		p.out[peer].CloseWithError(io.ErrClosedPipe)
	}
}

// team is the engines of one job, as one backend.
type team []*engine.Engine

func newTeam(t *testing.T, layout engine.Layout, threads int) team {
	t.Helper()
	links := make([]pipes, layout.Engines)
	for i := range links {
		links[i].in, links[i].out = make([]*io.PipeReader, len(links)), make([]*io.PipeWriter, len(links))
	}
	var engines team
	for from := range links {
		for to := range links {
			links[to].in[from], links[from].out[to] = io.Pipe()
		}
		e, err := engine.New(engine.Config{Layout: layout, Rank: from, Peers: &links[from], Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		engines = append(engines, e)
	}
	return engines
}

// layouts returns a lone engine, contiguous shares, and shards dealt at random.
func layouts(rows int) map[string]engine.Layout {
	r := rand.New(rand.NewPCG(uint64(rows), 0))
	dealt := engine.Balance(rows, 4, nil)
	r.Shuffle(len(dealt.Owners), func(i, j int) { dealt.Owners[i], dealt.Owners[j] = dealt.Owners[j], dealt.Owners[i] })
	return map[string]engine.Layout{
		"lone": engine.Balance(rows, 1, nil), "two": engine.Balance(rows, 2, nil),
		"five": engine.Balance(rows, 5, nil), "dealt": dealt,
	}
}

// groupedTeams returns teams on those layouts and a larger one, with their own choice of groups
// and with others.
func groupedTeams(t *testing.T, rows int) map[string]team {
	t.Helper()
	teams, all := make(map[string]team), layouts(rows)
	skewed := make([]float64, graph.ShardCount(rows))
	for i := range skewed {
		skewed[i] = 1 / float64(1+i)
	}
	all["thirteen"] = engine.Balance(rows, 13, skewed)
	for name, layout := range all {
		for _, size := range []int{0, 2, 3, 5, 13} {
			if size <= layout.Engines && (!testing.Short() || name == "lone" || name == "five" && size < 3) {
				engines := newTeam(t, layout, 1+len(name)%3)
				engines[len(engines)-1].GroupSize = size
				teams[fmt.Sprint(name, " in groups of ", size)] = engines
			}
		}
	}
	return teams
}

func (m team) each(do func(*engine.Engine) error) error {
	var group errgroup.Group
	for _, e := range m {
		group.Go(func() error { return do(e) })
	}
	return group.Wait()
}

func (m team) load(t *testing.T, load func(*engine.Engine) (engine.Loaded, error)) engine.Loaded {
	t.Helper()
	parts := make([]engine.Loaded, len(m))
	err := m.each(func(e *engine.Engine) (err error) {
		parts[e.Rank], err = load(e)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	var total engine.Loaded
	for _, part := range parts {
		total.Add(part)
	}
	return total
}

func (m team) adopt(t *testing.T, whole graph.CSR) engine.Loaded {
	t.Helper()
	return m.load(t, func(e *engine.Engine) (engine.Loaded, error) {
		return e.Adopt(t.Context(), func(first, count int) (graph.CSR, error) { return whole.Slice(first, first+count), nil })
	})
}

// sent returns the bytes that the engines have sent since it was last called.
func (m team) sent() (bytes float64) {
	for _, e := range m {
		bytes += float64(e.Peers.(*pipes).sent.Swap(0))
	}
	return bytes
}

func (m team) Rows() int { return m[0].Rows() }

func (m team) Run(ctx context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	var mu sync.Mutex
	trees := make([]engine.Tree, len(ops))
	err := m.each(func(e *engine.Engine) error {
		own, err := e.RunPartial(ctx, first, ops)
		mu.Lock()
		defer mu.Unlock()
		for i, tree := range own {
			trees[i] = append(trees[i], tree...)
		}
		return err
	})
	return engine.Totals(ops, trees), err
}

func (m team) export(t *testing.T, export engine.Export) []byte {
	t.Helper()
	parts := make(map[int]*bytes.Buffer)
	for _, e := range m {
		err := e.Export(t.Context(), export, func(_ context.Context, _ string, first int, write func(io.Writer) error) error {
			parts[first] = &bytes.Buffer{}
			return write(parts[first])
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var whole []byte
	for _, first := range slices.Sorted(maps.Keys(parts)) {
		whole = append(whole, parts[first].Bytes()...)
	}
	return whole
}

func (m team) read(t *testing.T, b linalg.Block) []float64 {
	t.Helper()
	values := make([]float64, m.Rows()*b.Width)
	copy(raw.Bytes(values), m.export(t, engine.Export{Encoding: engine.Float64, Blocks: linalg.Tall{b}}))
	return values
}

// eachRow visits the rows of the team's graph in order.
func (m team) eachRow(t *testing.T, visit func(row int, cols []uint32, weights []float64)) {
	t.Helper()
	for stored := bytes.NewReader(m.export(t, engine.Export{Encoding: engine.Sparse})); stored.Len() > 0; {
		rows, err := graph.ReadCSR(stored, 1<<30)
		if err != nil {
			t.Fatal(err)
		}
		for i := range rows.Len() {
			cols, weights := rows.Row(i)
			visit(rows.First+i, cols, weights)
		}
	}
}
