package linalg_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

func TestOffDiagonalHasTheBitsOfTheProductWithoutLoops(t *testing.T) {
	product := func(m matrix, op linalg.Operator, width int) *mat.Dense {
		rig := enginetest.Load(t, m)
		x, y := rig.Space.New(width), rig.Space.New(width)
		rig.Space.Random(x)
		if err := op.Apply(rig.Space, y, x); err != nil {
			t.Fatal(err)
		}
		return rig.Read(t, linalg.Tall{y})
	}
	for _, weight := range []func(*rand.Rand) float64{enginetest.Unweighted, (*rand.Rand).NormFloat64} {
		m, r := make(matrix, graph.PanelSize+700), rand.New(rand.NewPCG(1, 0))
		for i := range m {
			m.Set(i, r.IntN(len(m)), weight(r))
			m.Set(i, (i+r.IntN(3))%len(m), weight(r))
		}
		one, block := product(m, linalg.OffDiagonal{}, 1), product(m, linalg.OffDiagonal{}, linalg.BlockWidth)
		m = withoutLoops(m)
		if !mat.Equal(one, product(m, linalg.Adjacency{}, 1)) || !mat.Equal(block, product(m, linalg.Adjacency{}, linalg.BlockWidth)) {
			t.Error("the products differ")
		}
	}
}
