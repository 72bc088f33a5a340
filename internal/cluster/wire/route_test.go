package wire

import "testing"

func TestRoutesReachEveryWorkerOnceAndInOrder(t *testing.T) {
	for workers, wantDepth := range map[int]int{1: 1, 2: 1, 16: 1, 17: 2, 61: 2, 64: 2, 272: 2, 273: 3, 1024: 3} {
		next, depth := Coordinator, 0
		var visit func(rank, parent, level int)
		visit = func(rank, parent, level int) {
			route := RouteOf(rank, workers)
			if rank != next || route.Parent != parent || len(route.Children) > FanOut {
				t.Fatalf("of %d workers, %d came when %d was due, from %d, with %+v", workers, rank, next, parent, route)
			}
			next, depth = next+1, max(depth, level)
			for _, child := range route.Children {
				visit(child, rank, level+1)
			}
		}
		if visit(Coordinator, Coordinator, 0); next != workers || depth != wantDepth {
			t.Errorf("%d of %d workers were reached, in %d steps", next, workers, depth)
		}
	}
}
