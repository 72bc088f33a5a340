package geospec_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec"
)

var (
	_ mat.Symmetric   = (*geospec.Matrix)(nil)
	_ mat.NonZeroDoer = (*geospec.Matrix)(nil)
)

// must is for calls whose failure is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "geospec: ") || strings.Count(err.Error(), "geospec") != 1 ||
		!strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantMatrix(t *testing.T, got *geospec.Matrix, want mat.Matrix) {
	t.Helper()
	n := got.SymmetricDim()
	visited := mat.NewDense(n, n, nil)
	got.DoNonZero(func(i, j int, v float64) {
		if v == 0 || visited.At(i, j) != 0 {
			t.Errorf("entry (%d, %d) is a stored zero or a repeat", i, j)
		}
		visited.Set(i, j, v)
	})
	if !mat.Equal(got, want) || !mat.Equal(visited, want) {
		t.Errorf("got\n%v\nwant\n%v", mat.Formatted(got), mat.Formatted(want))
	}
}

// upperOnly is a sparse type that stores half of a symmetric matrix.
type upperOnly struct{ *mat.SymBandDense }

func (u upperOnly) DoNonZero(fn func(i, j int, v float64)) {
	u.SymBandDense.DoNonZero(func(i, j int, v float64) {
		if i <= j {
			fn(i, j, v)
		}
	})
}

func TestEveryFormGivesOneMatrix(t *testing.T) {
	want := mat.NewSymBandDense(4, 1, []float64{5, -2, 0, 3, 0, 0, 0, 0})
	for name, got := range map[string]*geospec.Matrix{
		"full":      must(geospec.FromTriplets(4, []int{2, 1, 0, 1, 0}, []int{1, 0, 1, 2, 0}, []float64{3, -2, -2, 3, 5})),
		"upper":     must(geospec.FromTriplets(4, []int{0, 0, 1}, []int{0, 1, 2}, []float64{5, -2, 3})),
		"lower":     must(geospec.FromTriplets(4, []int{0, 1, 2}, []int{0, 0, 1}, []float64{5, -2, 3})),
		"repeats":   must(geospec.FromTriplets(4, []int{0, 1, 0, 1, 0}, []int{0, 2, 1, 2, 0}, []float64{1, 4, -2, -1, 4})),
		"zeros":     must(geospec.FromTriplets(4, []int{0, 0, 1, 3, 2, 2}, []int{0, 1, 2, 0, 3, 3}, []float64{5, -2, 3, 0, 1, -1})),
		"CSR":       must(geospec.FromCSR([]int{0, 3, 5, 6, 6}, []int{1, 0, 1, 2, 0, 1}, []float64{-1, 5, -1, 3, -2, 3})),
		"upper CSR": must(geospec.FromCSR([]int{0, 2, 3, 3, 3}, []int{0, 1, 2}, []float64{5, -2, 3})),
		"band":      must(geospec.FromMatrix(want)),
		"half":      must(geospec.FromMatrix(upperOnly{want})),
		"dense":     must(geospec.FromMatrix(mat.DenseCopyOf(want))),
	} {
		t.Run(name, func(t *testing.T) { wantMatrix(t, got, want) })
	}
}

func TestPatternCountsRepeatsOnce(t *testing.T) {
	got := must(geospec.FromTriplets(2, []int{0, 0, 1}, []int{1, 1, 0}, nil))
	wantMatrix(t, got, mat.NewDense(2, 2, []float64{0, 1, 1, 0}))
}

func TestShuffledTripletsAreNeitherChangedNorKept(t *testing.T) {
	const n = 12
	random := rand.New(rand.NewPCG(1, 2))
	want := mat.NewDense(n, n, nil)
	var rows, cols []int
	var values []float64
	for range 200 {
		i, j, v := random.IntN(n), random.IntN(n), float64(random.IntN(5)-2)
		rows, cols, values = append(rows, i, j), append(cols, j, i), append(values, v, v)
		want.Set(i, j, want.At(i, j)+v)
		want.Set(j, i, want.At(j, i)+v)
	}
	oldRows, oldCols, oldValues := slices.Clone(rows), slices.Clone(cols), slices.Clone(values)
	got := must(geospec.FromTriplets(n, rows, cols, values))
	if !slices.Equal(rows, oldRows) || !slices.Equal(cols, oldCols) || !slices.Equal(values, oldValues) {
		t.Error("the arguments changed")
	}
	clear(rows)
	clear(cols)
	clear(values)
	wantMatrix(t, got, want)
}

func TestRoundingErrorIsAveragedAway(t *testing.T) {
	got := must(geospec.FromMatrix(mat.NewDense(3, 3, []float64{
		0, 1, 0x1p-60,
		1 + 0x1p-50, 0, 0,
		0, 0, 0,
	})))
	wantMatrix(t, got, mat.NewSymDense(3, []float64{0, 1 + 0x1p-51, 0x1p-61, 0, 0, 0, 0, 0, 0}))
}

func TestBadMatrices(t *testing.T) {
	both, swapped := []int{0, 1}, []int{1, 0}
	for text, err := range map[string]error{
		"rows, not 0":                                  failure(geospec.FromTriplets(0, nil, nil, nil)),
		"2 rows, 2 columns and 1 values":               failure(geospec.FromTriplets(2, both, both, []float64{1})),
		"triplet 1: entry (1, 2) is out of range":      failure(geospec.FromTriplets(2, both, []int{0, 2}, nil)),
		"triplet 0: entry (-1, 0) is out of range":     failure(geospec.FromTriplets(2, []int{-1}, []int{0}, nil)),
		"triplet 1: entry (1, 1) is NaN":               failure(geospec.FromTriplets(2, both, both, []float64{1, math.NaN()})),
		"repeats of entry (0, 0) add up to infinity":   failure(geospec.FromTriplets(1, []int{0, 0}, []int{0, 0}, []float64{1e308, 1e308})),
		"entry (0, 1) is 2, but entry (1, 0) is 3":     failure(geospec.FromTriplets(2, both, swapped, []float64{2, 3})),
		"entry (0, 1) is 1, but entry (1, 0) is 0":     failure(geospec.FromTriplets(3, []int{0, 2}, []int{1, 1}, nil)),
		"is 1e-30, but entry (1, 0) is 2e-30":          failure(geospec.FromTriplets(2, both, swapped, []float64{1e-30, 2e-30})),
		"at least 2, not 0":                            failure(geospec.FromCSR(nil, nil, nil)),
		"not from 1 to 3":                              failure(geospec.FromCSR([]int{1, 2, 3}, both, nil)),
		"row 1 runs from 5 to 2":                       failure(geospec.FromCSR([]int{0, 5, 2}, both, nil)),
		"2 columns but 0 values":                       failure(geospec.FromCSR([]int{0, 1, 2}, both, []float64{})),
		"stored entry 1: entry (1, 7) is out of range": failure(geospec.FromCSR([]int{0, 1, 2}, []int{0, 7}, nil)),
		"is nil":               failure(geospec.FromMatrix(nil)),
		"square, not 2×3":      failure(geospec.FromMatrix(mat.NewDense(2, 3, nil))),
		"entry (0, 0) is +Inf": failure(geospec.FromMatrix(mat.NewDense(1, 1, []float64{math.Inf(1)}))),
		"entry (0, 1) is 7, but entry (1, 0) is 0": failure(geospec.FromMatrix(mat.NewTriDense(2, mat.Upper, []float64{1, 7, 0, 1}))),
	} {
		wantError(t, err, text)
		if strings.Contains(text, ", but entry") != errors.Is(err, geospec.ErrNotSymmetric) {
			t.Errorf("errors.Is(%q, ErrNotSymmetric) is wrong", err)
		}
	}
}

func TestGraphs(t *testing.T) {
	low, middle, high := simple.Node(-7), simple.Node(3), simple.Node(1<<50)

	plain := simple.NewUndirectedGraph()
	plain.AddNode(middle)
	plain.SetEdge(plain.NewEdge(high, low))

	weighted := simple.NewWeightedUndirectedGraph(99, math.Inf(1))
	weighted.SetWeightedEdge(weighted.NewWeightedEdge(high, low, -2))
	weighted.SetWeightedEdge(weighted.NewWeightedEdge(middle, low, 4))

	lines := multi.NewWeightedUndirectedGraph()
	lines.SetWeightedLine(lines.NewWeightedLine(low, high, 1))
	lines.SetWeightedLine(lines.NewWeightedLine(high, low, 2))
	lines.SetWeightedLine(lines.NewWeightedLine(middle, middle, 5))

	directed := simple.NewDirectedGraph()
	directed.SetEdge(directed.NewEdge(high, low))
	directed.SetEdge(directed.NewEdge(low, middle))

	for name, test := range map[string]struct {
		g    graph.Undirected
		want []float64
	}{
		"plain":      {plain, []float64{0, 0, 1, 0, 0, 0, 1, 0, 0}},
		"weighted":   {weighted, []float64{0, 4, -2, 4, 0, 0, -2, 0, 0}},
		"multigraph": {lines, []float64{0, 0, 3, 0, 5, 0, 3, 0, 0}},
		"directed":   {graph.Undirect{G: directed}, []float64{0, 1, 1, 1, 0, 0, 1, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			got, ids, err := geospec.FromGraph(test.g)
			if err != nil || !slices.Equal(ids, []int64{low.ID(), middle.ID(), high.ID()}) {
				t.Fatalf("got the ids %v and the error %v", ids, err)
			}
			wantMatrix(t, got, mat.NewDense(3, 3, test.want))
		})
	}
}

func TestBadGraphs(t *testing.T) {
	unknown := simple.NewWeightedUndirectedGraph(0, 0)
	unknown.SetWeightedEdge(unknown.NewWeightedEdge(simple.Node(50), simple.Node(40), math.NaN()))
	for text, g := range map[string]graph.Undirected{
		"is nil":                         nil,
		"no nodes":                       simple.NewUndirectedGraph(),
		"from node 40 to node 50 is NaN": unknown,
	} {
		_, _, err := geospec.FromGraph(g)
		wantError(t, err, text)
	}
}
