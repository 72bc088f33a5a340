package graph

// Forest tracks connected components as edges arrive.
type Forest struct {
	// Parents links each vertex towards the lowest vertex of its component.
	Parents    []uint32
	Components int
}

// NewForest returns n vertices with no edges.
func NewForest(n int) *Forest {
	f := &Forest{Parents: make([]uint32, n), Components: n}
	for i := range f.Parents {
		f.Parents[i] = uint32(i)
	}
	return f
}

// Root returns the lowest vertex of v's component.
func (f *Forest) Root(v uint32) uint32 {
	for parents := f.Parents; parents[v] != v; v = parents[v] {
		parents[v] = parents[parents[v]]
	}
	return v
}

// Link adds an edge.
func (f *Forest) Link(u, v uint32) {
	if f.Parents[u] == f.Parents[v] {
		return
	}
	if u, v = f.Root(u), f.Root(v); u != v {
		f.Parents[max(u, v)] = min(u, v)
		f.Components--
	}
}

// LinkRows adds enough of the rows' edges that, once every row of a symmetric matrix
// has been given to this forest or to one merged with it, the components are right.
// A row stops as soon as it reaches vertex 0: if an edge is left out at both its
// ends, they are connected through that vertex.
func (f *Forest) LinkRows(c CSR) {
	for i := range c.Len() {
		cols, _ := c.Row(i)
		for row := uint32(c.First + i); len(cols) > 0 && f.Root(row) != 0; cols = cols[1:] {
			f.Link(row, cols[0])
		}
	}
}
