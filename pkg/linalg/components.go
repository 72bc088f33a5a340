package linalg

// OpComponents is [Space.Components].
type OpComponents struct{ Dst Block }

// Components sets the single column dst to the number of each row's connected
// component. They are numbered from 0, the largest first, and those of one size by
// their lowest vertices.
func (s *Space) Components(dst Block) { s.push(&OpComponents{dst}) }

// OpIndicators is [Space.Indicators].
type OpIndicators struct {
	Dst    Tall
	Labels Block
	First  int
}

// Indicators sets column j of dst to 1 where the single column labels equals
// first + j, and to 0 elsewhere.
func (s *Space) Indicators(dst Tall, labels Block, first int) {
	s.push(&OpIndicators{dst, labels, first})
}

// ApartFigures is the number of results of [Space.Apart] beside one for each column.
const ApartFigures = 2

// ApartTask is what an engine must be told of an embedding.
type ApartTask struct {
	Dim, MaxIterations int
	Tolerance, Room    float64
}

// OpApart is [Space.Apart].
type OpApart struct {
	Dst             Tall
	Skipped, Labels Block
	First, End      int
	Task            ApartTask
	Seed            uint64
}

// Apart gives each component with a number from first up to end to one engine, which
// performs a task on it as a graph of its own and sets its rows of dst. The task is
// package analysis's to perform, and the results are the largest of those that it gives.
//
// The single column skipped is set to the labels of the components that are too large
// for the task, and to 0 elsewhere.
func (s *Space) Apart(dst Tall, skipped, labels Block, first, end int, task ApartTask) ([]float64, error) {
	return s.reduce(&OpApart{dst, skipped, labels, first, end, task, s.seed})
}

// OpArrange is [Space.Arrange].
type OpArrange struct {
	Points Tall
	Labels Block
	Joined int
}

// Arrange moves each component's points from the unit square to a square of its own,
// and leaves those of component 0 in place. The components from number joined on must be
// single vertices.
func (s *Space) Arrange(points Tall, labels Block, joined int) {
	s.push(&OpArrange{points, labels, joined})
}
