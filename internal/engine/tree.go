package engine

import (
	"cmp"
	"slices"

	"github.com/geospec/geospec/pkg/linalg"
)

// Node is a reduction over the 2^Level shards that begin at Shard.
type Node struct {
	Shard, Level int
	Values       []float64
}

// Tree is a partial reduction: the roots, in shard order, of the whole subtrees
// seen so far of a fixed binary tree over shard numbers. Only siblings are ever
// combined, so the total does not depend on who held which shards.
type Tree []Node

// push appends a node that follows all others, and takes over its values.
func (t Tree) push(fold linalg.Fold, node Node) Tree {
	for len(t) > 0 {
		left := t[len(t)-1]
		if left.Level != node.Level || left.Shard^node.Shard != 1<<node.Level {
			break
		}
		combine(fold, left.Values, node.Values)
		node = Node{Shard: left.Shard, Level: left.Level + 1, Values: left.Values}
		t = t[:len(t)-1]
	}
	return append(t, node)
}

// Totals completes a batch's reductions. Each has nodes, in any order, that cover
// every shard once.
func Totals(ops []linalg.Op, trees []Tree) [][]float64 {
	results := make([][]float64, len(ops))
	for i, nodes := range trees {
		results[i] = total(operationOf(ops[i]).fold, nodes)
	}
	return results
}

// Merge combines the siblings among the nodes, in any order, of each reduction in a batch.
func Merge(ops []linalg.Op, trees []Tree) {
	for i, nodes := range trees {
		trees[i] = merged(operationOf(ops[i]).fold, nodes)
	}
}

func merged(fold linalg.Fold, nodes []Node) (roots Tree) {
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Shard, b.Shard) })
	for _, node := range nodes {
		roots = roots.push(fold, node)
	}
	return roots
}

func total(fold linalg.Fold, nodes []Node) []float64 {
	if len(nodes) == 0 {
		return nil
	}
	roots := merged(fold, nodes)
	for i := len(roots) - 1; i > 0; i-- {
		combine(fold, roots[i-1].Values, roots[i].Values)
	}
	return roots[0].Values
}

func combine(fold linalg.Fold, dst, src []float64) {
	src = src[:len(dst)]
	if fold == linalg.FoldMax {
		for i, v := range src {
			dst[i] = max(dst[i], v)
		}
		return
	}
	for i, v := range src {
		dst[i] += v
	}
}
