package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// orderedProduct multiplies in the order that the package promises.
func orderedProduct(a graph.CSR, x []float64, width int) []float64 {
	y := make([]float64, len(x))
	for i := range a.Len() {
		cols, weights := a.Row(i)
		start, _ := slices.BinarySearch(cols, uint32(i/graph.PanelSize*graph.PanelSize))
		for step := range cols {
			at := (start + step) % len(cols)
			for j := range width {
				y[i*width+j] = math.FMA(weights[at], x[int(cols[at])*width+j], y[i*width+j])
			}
		}
	}
	return y
}

func TestProductsAndSumsHaveTheSameBitsOnAnyLayout(t *testing.T) {
	const n = 2*graph.PanelSize + 3001
	scattered, local, r := make(enginetest.Matrix, n), make(enginetest.Matrix, n), rand.New(rand.NewPCG(1, 2))
	for range 2 * n {
		scattered.Set(r.IntN(n), r.IntN(n), r.NormFloat64())
		i := r.IntN(n)
		local.Set(i, (i+r.IntN(5000))%n, r.NormFloat64())
	}
	for col := range graph.PanelSize { // a row that fills a whole panel
		scattered.Set(n-1, col, 0.5)
	}
	dense := make(enginetest.Matrix, 5000)
	for range 20 * len(dense) {
		dense.Set(r.IntN(len(dense)), r.IntN(len(dense)), r.NormFloat64())
	}
	t.Run("dense", func(t *testing.T) { checkProductsAndSums(t, dense) })
	t.Run("scattered", func(t *testing.T) { checkProductsAndSums(t, scattered) })
	t.Run("local", func(t *testing.T) { checkProductsAndSums(t, local) })
}

func checkProductsAndSums(t *testing.T, m enginetest.Matrix) {
	t.Helper()
	n := len(m)
	whole, _ := m.Rows(0, n)
	var gram *mat.Dense
	var described engine.Loaded
	for name, engines := range groupedTeams(t, n) {
		loaded := engines.adopt(t, whole)
		s := linalg.NewSpace(t.Context(), engines, 7)
		var products linalg.Tall
		for _, width := range []int{8, 4, 3, 2, 1} {
			x, y := s.New(width), s.New(width)
			s.Random(x)
			s.Random(y)
			s.Product(y, x)
			if err := s.Flush(); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(engines.read(t, y), orderedProduct(whole, engines.read(t, x), width)) {
				t.Errorf("%s: the product of width %d is not summed in the promised order", name, width)
			}
			products = append(products, y)
			s.Diagonal(s.New(1)) // which needs the shards as they were built
		}
		got, err := s.Gram(products, products)
		if err != nil {
			t.Fatal(err)
		}
		if gram == nil {
			gram, described = got, loaded
			y := mat.NewDense(n, 8, engines.read(t, products[0]))
			var want mat.Dense
			if want.Mul(y.T(), y); !mat.EqualApprox(&want, got.Slice(0, 8, 0, 8), 1e-9) {
				t.Error("the Gram matrix differs from a dense product")
			}
		}
		if !mat.Equal(got, gram) || loaded != described {
			t.Errorf("%s: sums or statistics differ from another layout's", name)
		}
	}
}

func TestBadBatchesAreErrors(t *testing.T) {
	x, y := linalg.Block{ID: 1, Width: 2}, linalg.Block{ID: 2, Width: 2}
	create := &linalg.OpNew{Block: x}
	for want, op := range map[string]linalg.Op{
		"no operation":         &struct{ FromTheFuture int }{},
		"no block 9":           &linalg.OpColumnSums{X: linalg.Block{ID: 9, Width: 2}},
		"cannot create":        create,
		"make a product":       &linalg.OpProduct{Dst: x, X: x},
		"no earlier reduction": &linalg.OpAddToRows{Dst: x, Row: linalg.Small{Back: 1}},
		"two knots":            &linalg.OpCurve{Dst: x, X: y},
		"internal error":       &linalg.OpMulAdd{Dst: linalg.Tall{x}, X: linalg.Tall{y}},
	} {
		e := enginetest.Load(t, make(enginetest.Matrix, 10)).Engine
		if _, err := e.Run(t.Context(), 0, []linalg.Op{create, &linalg.OpNew{Block: y}, op}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	e := enginetest.Load(t, make(enginetest.Matrix, 10)).Engine
	if _, err := e.Run(t.Context(), 5, []linalg.Op{create}); err == nil {
		t.Error("an operation out of sequence was performed")
	}
}

func TestBalanceGivesEveryEngineAFairShare(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		rows, engines := 1+r.IntN(40_000), 1+r.IntN(20)
		costs, total := make([]float64, graph.ShardCount(rows)), 0.0
		for i := range costs {
			costs[i] = 1 + r.ExpFloat64()
			total += costs[i]
		}
		layout := engine.Balance(rows, engines, costs)
		if err := layout.Validate(); err != nil || layout.Engines != min(engines, len(costs)) {
			t.Fatalf("%d rows on %d engines: %d engines, %v", rows, engines, layout.Engines, err)
		}
		loads := make([]float64, layout.Engines)
		for shard, owner := range layout.Owners {
			loads[owner] += costs[shard]
		}
		if slices.Min(loads) == 0 || slices.Max(loads) > total/float64(len(loads))+1.5*slices.Max(costs) {
			t.Fatalf("%d rows: loads %v", rows, loads)
		}
	}
}
