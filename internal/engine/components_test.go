package engine_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

// scatteredTrees returns random trees of the given sizes on shuffled vertices, and the
// vertices of each, ascending.
func scatteredTrees(sizes []int) (enginetest.Matrix, [][]int) {
	n := 0
	for _, size := range sizes {
		n += size
	}
	r := rand.New(rand.NewPCG(uint64(n), 1))
	m, vertices := make(enginetest.Matrix, n), r.Perm(n)
	var trees [][]int
	for _, size := range sizes {
		tree := vertices[:size]
		for i := 1; i < size; i++ {
			m.Set(tree[i], tree[r.IntN(i)], 1+r.Float64())
		}
		slices.Sort(tree)
		trees, vertices = append(trees, tree), vertices[size:]
	}
	return m, trees
}

func TestComponentsAreNumberedLargestFirst(t *testing.T) {
	m, trees := scatteredTrees(slices.Concat([]int{700, 40, 900}, slices.Repeat([]int{1, 2, 5}, 60)))
	slices.SortFunc(trees, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	want := make([]float64, len(m))
	for number, tree := range trees {
		for _, v := range tree {
			want[v] = float64(number)
		}
	}
	for name, layout := range layouts(len(m)) {
		engines := newTeam(t, layout, 2)
		engines.load(t, func(e *engine.Engine) (engine.Loaded, error) { return e.Adopt(t.Context(), m.Rows) })
		s := linalg.NewSpace(t.Context(), engines, 1)
		numbers, indicators := s.New(1), s.NewTall(10)
		s.Components(numbers)
		s.Indicators(indicators, numbers, 2)
		sums := []*linalg.Pending{s.QueueColumnSums(indicators[0]), s.QueueColumnSums(indicators[1])}
		if err := s.Flush(); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(engines.read(t, numbers), want) {
			t.Errorf("%s: the components have the wrong numbers", name)
		}
		for j, sum := range slices.Concat(sums[0].Values, sums[1].Values) {
			if int(sum) != len(trees[2+j]) {
				t.Errorf("%s: indicator %d marks %g rows, want %d", name, j, sum, len(trees[2+j]))
			}
		}
	}
}
