package geospec

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph"
)

// FromGraph returns the adjacency matrix of a gonum graph, and the id of the node
// in each row. The ids ascend, so [slices.BinarySearch] finds a node's row.
//
// The entries are the edges' weights if g is a [graph.Weighted], and otherwise 1.
// Only an edge from a node to itself reaches the diagonal: the "self" weight of
// gonum's weighted graphs does not. Wrap a directed graph in [graph.Undirect] or
// [graph.UndirectWeighted].
func FromGraph(g graph.Undirected) (m *Matrix, ids []int64, err error) {
	if g == nil {
		return nil, nil, errors.New("geospec: the graph is nil")
	}
	for nodes := g.Nodes(); nodes.Next(); {
		ids = append(ids, nodes.Node().ID())
	}
	if len(ids) == 0 {
		return nil, nil, errors.New("geospec: the graph has no nodes")
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)

	a, err := newAssembly(len(ids), 0)
	if err != nil {
		return nil, nil, err
	}
	a.place = func(i, j int) string { return fmt.Sprintf("the weight from node %d to node %d", ids[i], ids[j]) }
	weighted, hasWeights := g.(graph.Weighted)
	a.pattern = !hasWeights
	for i, u := range ids {
		for neighbours := g.From(u); neighbours.Next(); {
			v := neighbours.Node().ID()
			j, found := slices.BinarySearch(ids, v)
			if !found {
				return nil, nil, fmt.Errorf("geospec: node %d has a neighbour %d that is not among the graph's nodes", u, v)
			}
			weight := 1.0
			if hasWeights {
				weight = weighted.WeightedEdge(u, v).Weight()
			}
			if err := a.add(i, j, weight); err != nil {
				return nil, nil, fmt.Errorf("geospec: %w", err)
			}
		}
	}
	if m, err = a.matrix(); err != nil {
		return nil, nil, err
	}
	return m, ids, nil
}
