package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/cost"
	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// rowsOf returns a matrix with the given columns in each row. It need not be symmetric.
func rowsOf(n int, weighted bool, columns func(row int) []int) graph.CSR {
	c := graph.CSR{Offsets: []int{0}}
	for row := range n {
		for _, col := range slices.Compact(slices.Sorted(slices.Values(columns(row)))) {
			if col < 0 || col >= n {
				continue
			}
			if c.Cols = append(c.Cols, uint32(col)); weighted {
				c.Weights = append(c.Weights, 1/float64(3+col%5))
			}
		}
		c.Offsets = append(c.Offsets, len(c.Cols))
	}
	return c
}

func atRandom(n, degree int) func(int) []int {
	r := rand.New(rand.NewPCG(5, 6))
	return func(int) []int {
		cols := make([]int, degree)
		for i := range cols {
			cols[i] = r.IntN(n)
		}
		return cols
	}
}

// apply returns the product of an operator with a block.
func (m team) apply(t *testing.T, s *linalg.Space, op linalg.Operator, x linalg.Block) []float64 {
	t.Helper()
	y := s.New(x.Width)
	if err := op.Apply(s, y, x); err != nil || s.Flush() != nil {
		t.Fatal(err, s.Flush())
	}
	return m.read(t, y)
}

var rounded = linalg.Rounded{Inner: linalg.Adjacency{}, Noise: 2e-9}

func TestRoundedProductsAreCloseAndHaveTheSameBitsOnAnyLayout(t *testing.T) {
	for _, c := range []struct {
		n, degree int
		weighted  bool
	}{{4000, 30, false}, {4000, 30, true}, {graph.PanelSize + 9000, 2, false}, {graph.PanelSize + 9000, 2, true}} {
		var first []float64
		whole := rowsOf(c.n, c.weighted, atRandom(c.n, c.degree))
		for name, engines := range groupedTeams(t, c.n) {
			engines.adopt(t, whole)
			s := linalg.NewSpace(t.Context(), engines, 7)
			x := s.New(linalg.BlockWidth)
			s.Random(x)
			if got := engines.apply(t, s, rounded, x); first == nil {
				first = got
				exact := engines.apply(t, s, linalg.Adjacency{}, x)
				if off := floats.Distance(got, exact, 2) / floats.Norm(exact, 2); off == 0 || off > rounded.Noise {
					t.Errorf("%+v: rounding changed the product by %g", c, off)
				}
			} else if !slices.Equal(got, first) {
				t.Errorf("%+v: %s gives other bits", c, name)
			}
		}
	}
}

func TestAColumnWithASpikeIsNotRounded(t *testing.T) {
	const n = 4000
	engines := newTeam(t, engine.Balance(n, 3, nil), 1)
	engines.adopt(t, rowsOf(n, false, atRandom(n, 30)))
	s := linalg.NewSpace(t.Context(), engines, 7)
	x, spikes := s.New(linalg.BlockWidth), s.New(linalg.BlockWidth)
	s.Random(x)
	s.Unit(linalg.Tall{spikes})
	s.Axpby(x, 100, spikes, 1, x)
	if !slices.Equal(engines.apply(t, s, rounded, x), engines.apply(t, s, linalg.Adjacency{}, x)) {
		t.Error("it was rounded")
	}
}

func TestHugeWeightsMultiplyNoWholeNumbers(t *testing.T) {
	const n = 4000
	whole, engines := rowsOf(n, true, atRandom(n, 30)), newTeam(t, engine.Balance(n, 3, nil), 1)
	whole.Weights[0] = 1e300
	engines.adopt(t, whole)
	s := linalg.NewSpace(t.Context(), engines, 7)
	x := s.New(linalg.BlockWidth)
	if s.Random(x); !slices.Equal(engines.apply(t, s, rounded, x), engines.apply(t, s, linalg.Adjacency{}, x)) {
		t.Error("the operand was rounded")
	}
}

// bytesOf returns what so many engines send for each row and column of a product that is not their first.
func bytesOf(t *testing.T, whole graph.CSR, count int, op linalg.Operator) float64 {
	t.Helper()
	engines := newTeam(t, engine.Balance(whole.Len(), count, nil), 1)
	engines.adopt(t, whole)
	s := linalg.NewSpace(t.Context(), engines, 7)
	x := s.New(linalg.BlockWidth)
	s.Random(x)
	engines.apply(t, s, op, x)
	engines.sent()
	engines.apply(t, s, op, x)
	return engines.sent() / float64(count*whole.Len()*x.Width)
}

func TestProductsSendWhatTheModelSays(t *testing.T) {
	const n = 20_000
	whole := rowsOf(n, false, atRandom(n, 60))
	for _, count := range []int{3, 7, 16, 37} {
		job := cost.Job{N: n, Workers: count, Entries: float64(len(whole.Cols)), Columns: 1e9, Rounded: 1e9}
		want, _ := job.Exchanged()
		if got := bytesOf(t, whole, count, rounded); math.Abs(got*n*1e9/want-1) > 0.1 {
			t.Errorf("%d engines send %.2f bytes, and the model says %.2f", count, got, want/n/1e9)
		}
	}
}

func TestAGridSendsOnlyItsBorders(t *testing.T) {
	const side, count = 400, 16
	grid := rowsOf(side*side, false, func(row int) []int { return []int{row - side, row - 1, row + 1, row + side} })
	if got, want := bytesOf(t, grid, count, linalg.Adjacency{}), 8*2*side*(count-1.0)/count/(side*side); math.Abs(got/want-1) > 1e-9 {
		t.Errorf("it sends %g bytes, and its borders have %g", got, want)
	}
}
