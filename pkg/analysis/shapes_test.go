package analysis_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/kdtree"
	"gonum.org/v1/gonum/stat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
)

// These are graphs whose right embedding is known, and ways to score one.

// neighbourGraph joins each of n random points in the unit cube to its k nearest.
func neighbourGraph(n, dim, k int, seed uint64) (enginetest.Matrix, *mat.Dense) {
	r, positions := rand.New(rand.NewPCG(seed, 0)), mat.NewDense(n, dim, nil)
	positions.Apply(func(_, _ int, _ float64) float64 { return r.Float64() }, positions)
	points, rows := make(kdtree.Points, n), make(map[float64]int)
	for i := range points {
		points[i], rows[positions.At(i, 0)] = positions.RawRowView(i), i
	}
	m, tree := make(enginetest.Matrix, n), kdtree.New(slices.Clone(points), false)
	for i, point := range points {
		nearest := kdtree.NewNKeeper(k + 1)
		tree.NearestSet(nearest, point)
		for _, found := range nearest.Heap {
			if other, ok := found.Comparable.(kdtree.Point); ok && found.Dist > 0 {
				m.Set(i, rows[other[0]], 1)
			}
		}
	}
	return m, positions
}

// plantedBlocks draws edges whose ends are chosen in proportion to pull. All but a share
// stay within one of so many equal blocks of consecutive vertices.
func plantedBlocks(n, blocks, degree int, mixing float64, pull func(*rand.Rand) float64) enginetest.Matrix {
	m, r, sums := make(enginetest.Matrix, n), rand.New(rand.NewPCG(uint64(n), uint64(blocks))), make([]float64, n+1)
	for i := range n {
		sums[i+1] = sums[i] + pull(r)
	}
	draw := func(from, to int) int {
		return sort.SearchFloat64s(sums, sums[from]+r.Float64()*(sums[to]-sums[from])) - 1
	}
	for size := n / blocks; degree > 0; degree -= 2 {
		for range n {
			i, from, to := draw(0, n), 0, n
			if r.Float64() >= mixing {
				from, to = i/size*size, (i/size+1)*size
			}
			if j := draw(from, to); i != j {
				m.Set(i, j, 1)
			}
		}
	}
	return m
}

func evenPull(*rand.Rand) float64 { return 1 }

func heavyTailedPull(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / 1.5) }

// mapEdges returns a graph on n vertices with the image of each edge.
func mapEdges(m enginetest.Matrix, n int, image func(i, j int, weight float64) (int, int, float64)) enginetest.Matrix {
	mapped := make(enginetest.Matrix, n)
	for i := range m {
		rows, _ := m.Rows(i, 1)
		for _, j := range rows.Cols {
			if int(j) >= i {
				mapped.Set(image(i, int(j), m[i][int(j)]))
			}
		}
	}
	return mapped
}

// unionOf returns graphs beside each other, with their vertices in order.
func unionOf(parts ...enginetest.Matrix) (union enginetest.Matrix) {
	for _, part := range parts {
		first := len(union)
		union = append(union, mapEdges(part, first+len(part), func(i, j int, w float64) (int, int, float64) {
			return first + i, first + j, w
		})[first:]...)
	}
	return union
}

// largestComponent returns it, and its vertices' old numbers. No other may have half of them.
func largestComponent(m enginetest.Matrix) (enginetest.Matrix, []int) {
	for start := 0; ; start++ {
		kept, numbers := []int{start}, map[int]int{start: 0}
		for at := 0; at < len(kept); at++ {
			rows, _ := m.Rows(kept[at], 1)
			for _, j := range rows.Cols {
				if _, seen := numbers[int(j)]; !seen {
					numbers[int(j)], kept = len(kept), append(kept, int(j))
				}
			}
		}
		if 2*len(kept) > len(m) {
			part := make(enginetest.Matrix, len(kept))
			for i, old := range kept {
				for j, weight := range m[old] {
					part.Set(i, numbers[j], weight)
				}
			}
			return part, kept
		}
	}
}

func pickRows(m *mat.Dense, rows []int) *mat.Dense {
	picked := mat.NewDense(len(rows), m.RawMatrix().Cols, nil)
	for i, row := range rows {
		picked.SetRow(i, m.RawRowView(row))
	}
	return picked
}

func rowRange(first, count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = first + i
	}
	return rows
}

// embedNormalized runs the normalized estimator, by default to the usual tolerance.
func embedNormalized(t *testing.T, rig enginetest.Rig, opts analysis.EmbedOptions) (*analysis.Embedding, *mat.Dense) {
	t.Helper()
	opts.Estimator = analysis.NormalizedEstimator
	opts.Tolerance, opts.MaxIterations = cmp.Or(opts.Tolerance, defaultControl.Tolerance), cmp.Or(opts.MaxIterations, defaultControl.MaxIterations)
	e, err := analysis.Embed(rig.Space, analysis.Graph{Stats: rig.Loaded.Stats, Components: rig.Loaded.Components}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return e, rig.Read(t, e.Points)
}

// design returns the columns of x with mean 0 and variance 1, and then a column of ones.
func design(x *mat.Dense) *mat.Dense {
	n, columns := x.Dims()
	d := mat.NewDense(n, columns+1, slices.Repeat([]float64{1}, n*(columns+1)))
	for j := range columns {
		column := mat.Col(nil, j, x)
		mean, deviation := stat.MeanStdDev(column, nil)
		floats.AddConst(-mean, column)
		floats.Scale(1/deviation, column)
		d.SetCol(j, column)
	}
	return d
}

// explained returns R² of the least-squares fit of the positions on the points.
func explained(t *testing.T, points, positions *mat.Dense) float64 {
	t.Helper()
	var fit, misses mat.Dense
	x, total := design(points), 0.0
	if err := fit.Solve(x, positions); err != nil {
		t.Fatal(err)
	}
	misses.Mul(x, &fit)
	misses.Sub(&misses, positions)
	n, columns := positions.Dims()
	for j := range columns {
		total += stat.PopVariance(mat.Col(nil, j, positions), nil) * float64(n)
	}
	return 1 - math.Pow(mat.Norm(&misses, 2), 2)/total
}

// accuracy fits a logistic regression to a random half of the points, and tests it on the rest.
func accuracy(points *mat.Dense, classes []int) float64 {
	x, order := design(points), rand.New(rand.NewPCG(1, 1)).Perm(len(classes))
	train, test := order[:len(order)/2], order[len(order)/2:]
	seen, weights := pickRows(x, train), mat.NewDense(x.RawMatrix().Cols, slices.Max(classes)+1, nil)
	var scores, gradient mat.Dense
	for range 300 {
		scores.Mul(seen, weights)
		for i, row := range train {
			p := scores.RawRowView(i)
			total := floats.LogSumExp(p)
			for class, score := range p {
				p[class] = math.Exp(score-total) - oneIf(class == classes[row])
			}
		}
		gradient.Mul(seen.T(), &scores)
		gradient.Scale(-2/float64(len(train)), &gradient)
		weights.Add(weights, &gradient)
	}
	var all mat.Dense
	all.Mul(x, weights)
	right := 0.0
	for _, row := range test {
		right += oneIf(floats.MaxIdx(all.RawRowView(row)) == classes[row])
	}
	return right / float64(len(test))
}
