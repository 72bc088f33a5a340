package analysis_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
)

// gluedGraph is a core and groups of equal copies of parts, where each copy in a group has the
// same edges to the core, or none. Its spectrum follows from small dense solves at any size: one on
// the vectors that are equal on all copies, and one for each part on those that add up to zero.
type gluedGraph struct {
	core   enginetest.Matrix
	groups []group
}

type group struct {
	part  enginetest.Matrix
	count int
	glue  map[[2]int]float64 // by the part's vertex and the core's
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomPart returns a path, a ring, a star, a grid, a clique, a tree or scattered edges.
func randomPart(r *rand.Rand, n int, weight func() float64) enginetest.Matrix {
	m, side := make(enginetest.Matrix, n), max(1, int(math.Sqrt(float64(n))))
	shape := r.IntN(7)
	for i := 1; i < n; i++ {
		others := [][]int{
			{i - 1}, {i - 1, (i + 1) % n}, {0}, {i - min(1, i%side), i - side},
			{i - 1, i - 2, i - 3, i - 4, i - 5, i - 6}, {r.IntN(i)}, {r.IntN(i), r.IntN(n), r.IntN(n)},
		}[shape]
		for _, j := range others {
			if j >= 0 && j != i {
				m.Set(i, j, weight())
			}
		}
	}
	if i := r.IntN(n); r.IntN(8) == 0 {
		m.Set(i, i, weight())
	}
	return m
}

// randomGluedGraph has about n vertices, and weights across up to 12 orders.
func randomGluedGraph(r *rand.Rand, n int) *gluedGraph {
	orders := pick(r, 0.0, 0, 1, 3, 6, 12)
	spread := func() float64 { return math.Pow(10, orders*(r.Float64()-0.5)) }
	weights := func() func() float64 {
		unit := spread()
		return pick(r, spread, func() float64 { return 1 }, func() float64 { return unit }, func() float64 {
			if r.IntN(30) == 0 {
				return spread()
			}
			return 1
		})
	}
	g, leastGlue := &gluedGraph{core: randomPart(r, 1+r.IntN(min(n, 150)), weights())}, r.IntN(2)
	for left := n - len(g.core); left > 0; {
		gr := group{part: randomPart(r, min(left, pick(r, 1, 2, 3, 5, 12, 40, 90)), weights()), glue: map[[2]int]float64{}}
		if gr.count = pick(r, 1, 2, 3, 4, 5, 8, 9, 13, 30); len(g.groups) >= 3 && r.IntN(2) == 0 {
			gr.count = max(1, left/len(gr.part))
		}
		for range max(leastGlue, pick(r, 0, 0, 1, 2)) {
			gr.glue[[2]int{r.IntN(len(gr.part)), r.IntN(len(g.core))}] = pick(r, 1, spread())
		}
		g.groups, left = append(g.groups, gr), left-gr.count*len(gr.part)
		if r.IntN(3) == 0 { // a near copy
			near, factor := group{part: make(enginetest.Matrix, len(gr.part)), count: pick(r, 1, 1, 4), glue: gr.glue}, 1+pick(r, -1.0, 1)*math.Pow(10, -0.5-7*r.Float64())
			eachEntry(gr.part, func(i, j int, w float64) { near.part.Set(i, j, factor*w) })
			g.groups, left = append(g.groups, near), left-near.count*len(near.part)
		}
	}
	return g
}

func eachEntry(m enginetest.Matrix, visit func(i, j int, w float64)) {
	for i, row := range m {
		for _, j := range slices.Sorted(maps.Keys(row)) {
			visit(i, j, row[j])
		}
	}
}

// matrix returns the whole graph, numbered at random.
func (g *gluedGraph) matrix(r *rand.Rand) enginetest.Matrix {
	n := len(g.core)
	for _, gr := range g.groups {
		n += gr.count * len(gr.part)
	}
	m, place, first := make(enginetest.Matrix, n), r.Perm(n), len(g.core)
	eachEntry(g.core, func(i, j int, w float64) { m.Set(place[i], place[j], w) })
	for _, gr := range g.groups {
		for range gr.count {
			eachEntry(gr.part, func(i, j int, w float64) { m.Set(place[first+i], place[first+j], w) })
			for ends, w := range gr.glue {
				m.Set(place[first+ends[0]], place[ends[1]], w)
			}
			first += len(gr.part)
		}
	}
	return m
}

// eigenvalues returns all those of an operator, descending.
func (g *gluedGraph) eigenvalues(t *testing.T, name analysis.Operator) []float64 {
	t.Helper()
	// One copy of each part stands for all. u is the vector of ones in those coordinates.
	parts, u := []enginetest.Matrix{g.core}, slices.Repeat([]float64{1}, len(g.core))
	for _, gr := range g.groups {
		parts, u = append(parts, gr.part), append(u, slices.Repeat([]float64{math.Sqrt(float64(gr.count))}, len(gr.part))...)
	}
	a, first := enginetest.Beside(parts...), len(g.core)
	for _, gr := range g.groups {
		for ends, w := range gr.glue {
			a.Set(first+ends[0], ends[1], w*u[first])
		}
		first += len(gr.part)
	}
	dense := func(apply func([]float64) []float64, first, count int) []float64 {
		b := mat.NewDense(count, count, nil)
		for j := range count {
			unit := make([]float64, len(a))
			unit[first+j] = 1
			b.SetRow(j, apply(unit)[first:first+count])
		}
		return enginetest.Eigenvalues(t, b)
	}
	values, first := dense(quotientOperator(a, u, name, true), 0, len(a)), len(g.core)
	for _, gr := range g.groups {
		values = append(values, slices.Repeat(dense(quotientOperator(a, u, name, false), first, len(gr.part)), gr.count-1)...)
		first += len(gr.part)
	}
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

// sparseOperator returns the product with an operator, from its definition.
func sparseOperator(a enginetest.Matrix, name analysis.Operator) func([]float64) []float64 {
	return quotientOperator(a, slices.Repeat([]float64{1}, len(a)), name, true)
}

// quotientOperator is sparseOperator in coordinates where the vector of ones is u. Without means
// it is for vectors that are orthogonal to the ones.
func quotientOperator(a enginetest.Matrix, u []float64, name analysis.Operator, means bool) func([]float64) []float64 {
	type entry struct {
		i, j int
		w    float64
	}
	var entries []entry
	n, p := floats.Dot(u, u), 0.0
	degrees, loops, scale := make([]float64, len(a)), make([]float64, len(a)), make([]float64, len(a))
	eachEntry(a, func(i, j int, w float64) {
		if i == j {
			loops[i] = w
			return
		}
		entries, degrees[i], p = append(entries, entry{i, j, w}), degrees[i]+w*u[j]/u[i], p+w*u[i]*u[j]/(n*(n-1))
	})
	for i := range scale {
		if scale[i] = 1; name == analysis.Normalized || name == analysis.NormalizedLaplacian {
			scale[i] = 1 / math.Sqrt(max(degrees[i]+loops[i], 1e-300))
		}
	}
	centre := func(x []float64) {
		if means && name == analysis.DoubleCentered {
			floats.AddScaled(x, -floats.Dot(u, x)/n, u)
		}
	}
	return func(x []float64) []float64 {
		x = floats.MulTo(make([]float64, len(x)), x, scale)
		centre(x)
		y, sign := floats.MulTo(make([]float64, len(x)), x, loops), 1.0
		if name == analysis.Laplacian || name == analysis.NormalizedLaplacian {
			y, sign = floats.MulTo(y, x, degrees), -1
		}
		for _, e := range entries {
			y[e.i] += sign * e.w * x[e.j]
		}
		if name == analysis.Centered || name == analysis.DoubleCentered {
			floats.AddScaled(y, p, x)
		}
		if means && name == analysis.Centered {
			floats.AddScaled(y, -p*floats.Dot(u, x), u)
		}
		centre(y)
		floats.Mul(y, scale)
		return y
	}
}
