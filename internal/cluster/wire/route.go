package wire

// FanOut is the most workers that the coordinator, or a worker, sends a batch to.
const FanOut = 16

// Coordinator stands for it among the ranks of workers.
const Coordinator = -1

// Route is a place in the tree that batches travel down and their results up. Every
// subtree is a run of ranks that begins with its root. Its shards are then consecutive
// too, so most of its partial sums are siblings, and merge on the way.
type Route struct {
	Parent   int
	Children []int
}

// RouteOf returns the place of a rank, or of the [Coordinator], among so many workers.
func RouteOf(rank, workers int) Route {
	route := Route{Parent: Coordinator}
	for at, end := Coordinator, workers; ; {
		below := end - at - 1
		count := min(below, FanOut)
		child := func(i int) int { return at + 1 + i*below/count }
		if at == rank {
			for i := range count {
				route.Children = append(route.Children, child(i))
			}
			return route
		}
		i := 0
		for child(i+1) <= rank {
			i++
		}
		route.Parent, at, end = at, child(i), child(i+1)
	}
}

// Neighbours returns the workers next to a place.
func (r Route) Neighbours() []int {
	if r.Parent == Coordinator {
		return r.Children
	}
	return append([]int{r.Parent}, r.Children...)
}
