// Package enginetest puts small matrices in an engine, and solves them densely for
// comparison.
package enginetest

import (
	"maps"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// Matrix is a sparse symmetric matrix: for each row, its weights by column.
type Matrix []map[int]float64

// Set sets an entry and its mirror image.
func (m Matrix) Set(i, j int, weight float64) {
	for _, at := range [][2]int{{i, j}, {j, i}} {
		if m[at[0]] == nil {
			m[at[0]] = make(map[int]float64)
		}
		m[at[0]][at[1]] = weight
	}
}

// Rows returns count rows from first on.
func (m Matrix) Rows(first, count int) (graph.CSR, error) {
	c := graph.CSR{First: first, Offsets: []int{0}}
	for _, row := range m[first : first+count] {
		for _, col := range slices.Sorted(maps.Keys(row)) {
			c.Cols, c.Weights = append(c.Cols, uint32(col)), append(c.Weights, row[col])
		}
		c.Offsets = append(c.Offsets, len(c.Cols))
	}
	if !slices.ContainsFunc(c.Weights, func(w float64) bool { return w != 1 }) {
		c.Weights = nil
	}
	return c, nil
}

// Dense returns the whole matrix.
func (m Matrix) Dense() *mat.Dense {
	dense := mat.NewDense(len(m), len(m), nil)
	for i, row := range m {
		for j, weight := range row {
			dense.Set(i, j, weight)
		}
	}
	return dense
}

// Rig is a matrix in a lone engine.
type Rig struct {
	Engine *engine.Engine
	Space  *linalg.Space
	Loaded engine.Loaded
}

// Load puts a matrix in an engine.
func Load(t testing.TB, m Matrix) Rig {
	t.Helper()
	e, err := engine.NewLone(len(m), 1)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := e.Adopt(t.Context(), m.Rows)
	if err != nil {
		t.Fatal(err)
	}
	return Rig{Engine: e, Space: linalg.NewSpace(t.Context(), e, 1), Loaded: loaded}
}

// Read copies a tall matrix out of the engine.
func (r Rig) Read(t testing.TB, tall linalg.Tall) *mat.Dense {
	t.Helper()
	if err := r.Space.Flush(); err != nil {
		t.Fatal(err)
	}
	dense, left := mat.NewDense(r.Engine.Rows(), tall.Columns(), nil), 0
	for _, b := range tall {
		data, err := r.Engine.Data(b)
		if err != nil {
			t.Fatal(err)
		}
		for at, v := range data {
			dense.Set(at/b.Width, left+at%b.Width, v)
		}
		left += b.Width
	}
	return dense
}

// Eigenvalues returns those of a symmetric matrix, descending.
func Eigenvalues(t testing.TB, m *mat.Dense) []float64 {
	t.Helper()
	n, _ := m.Dims()
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, m.RawMatrix().Data), false) {
		t.Fatal("the dense solve failed")
	}
	values := eigen.Values(nil)
	slices.Reverse(values)
	return values
}
