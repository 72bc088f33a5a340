package graph

import (
	"fmt"
	"math"
	"sync"

	"github.com/geospec/geospec/internal/kernel"
)

// Pair names row A of one strip and row B of another.
type Pair struct{ A, B uint16 }

// Join finds the pairs of rows whose [Dot] reaches a threshold. It is safe for
// concurrent use, and each call runs on the calling goroutine alone.
//
// An 8-bit filter, or a float32 one where that is too coarse, discards most pairs.
// A 16-bit recheck settles nearly all the rest, and Dot decides what remains. Each
// stage has a proven margin, so the stages change only the time.
type Join struct {
	dim       int
	threshold float64
	layout    kernel.Layout
	sweeps    sync.Pool
}

// NewJoin returns a join of rows with dim coordinates. It panics if dim is not
// positive.
func NewJoin(dim int, threshold float64) *Join {
	if dim < 1 {
		panic(fmt.Sprintf("graph: a join needs at least one coordinate, not %d", dim))
	}
	if math.IsNaN(threshold) {
		threshold = math.Inf(1) // no dot product reaches either
	}
	j := &Join{dim: dim, threshold: threshold, layout: codeLayout(dim)}
	j.sweeps.New = func() any { return &sweep{Join: j} }
	return j
}

// Dot returns the dot product that defines an edge: in float64, summed in
// coordinate order. A product of two float32 values is exact in float64, so
// fusing it with the sum changes nothing.
func Dot(x, y []float32) float64 {
	y = y[:len(x)]
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}

// Pairs returns exactly the pairs of a row of a and a row of b whose [Dot] is at
// least the threshold, sorted by A and then B. If a and b are the same strip, it
// returns only those with A < B. The caller owns the result.
func (j *Join) Pairs(a, b *Strip) []Pair {
	if a.dim != j.dim || b.dim != j.dim {
		panic(fmt.Sprintf("graph: strips of %d and %d coordinates in a join of %d", a.dim, b.dim, j.dim))
	}
	s := j.sweeps.Get().(*sweep)
	s.a, s.b, s.found, s.rest = a, b, s.found[:0], 0
	for g := range b.groups {
		s.filter(g)
		s.listCandidates(g)
		s.recheck()
	}
	pairs := s.sorted()
	s.a, s.b = nil, nil
	j.sweeps.Put(s)
	return pairs
}

// sweep is the state of one call to Pairs, which meets one group of b at a time
// with all of a. Two groups make a block of 1,024 pairs.
type sweep struct {
	*Join
	a, b *Strip
	rest int // groups of b that are still to skip the 8-bit filter

	cuts       []int16
	masks      []kernel.Mask
	floats     []float32     // the group of b, packed for the float32 filter
	hits       []maskWord    // the words of masks that are not zero
	candidates []kernel.Pair // by place
	dots       []int32
	found      []Pair // by row number
	spare      []Pair
	starts     []int
}

// maskWord is a word of a block's mask, which covers two rows of a.
type maskWord struct {
	bits  uint64
	place int // of the first of the two
}

// sorted returns a copy of s.found in order, by a counting sort on B and then A.
func (s *sweep) sorted() []Pair {
	pairs := make([]Pair, len(s.found))
	if len(pairs) == 0 {
		return pairs
	}
	if s.a == s.b {
		for i, p := range s.found {
			s.found[i] = Pair{min(p.A, p.B), max(p.A, p.B)}
		}
	}
	rowsA := len(s.a.bounds)
	s.starts = resized(s.starts, rowsA+len(s.b.bounds))
	clear(s.starts)
	startA, startB := s.starts[:rowsA], s.starts[rowsA:]
	for _, p := range s.found {
		startA[p.A]++
		startB[p.B]++
	}
	for _, counts := range [][]int{startA, startB} {
		total := 0
		for i, n := range counts {
			counts[i] = total
			total += n
		}
	}
	s.spare = resized(s.spare, len(pairs))
	for _, p := range s.found {
		s.spare[startB[p.B]] = p
		startB[p.B]++
	}
	for _, p := range s.spare {
		pairs[startA[p.A]] = p
		startA[p.A]++
	}
	return pairs
}

// oneIf compiles to a flag move, not a branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
