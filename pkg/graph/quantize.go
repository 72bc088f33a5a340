package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/geospec/geospec/internal/kernel"
)

const (
	maxStripRows = 1 << 16

	// maxCodedDim is the last dimension at which rows are quantized. By then the
	// bits that each chunk loses to its shift have tripled the margin.
	maxCodedDim = 1 << 15

	// minScale is the scale of a group of zero rows. Any other group's is larger.
	minScale = 0x1p-200
)

// Strip is a run of rows prepared for a [Join]. It never changes, and may be used
// as either operand by any number of goroutines.
//
// Each row x is held as s·(q+e): a scale s, integer codes q and an error e. Rows
// are sorted by the scale they need and taken in groups of 32, which share the
// largest. So a row's scale is close to its own however much lengths differ, and
// yet one integer bound serves a whole block of pairs.
type Strip struct {
	dim         int
	rows        []float32
	lengths     []float64 // Euclidean, by row number
	order       []uint16  // row numbers by falling scale; the last repeats to fill its group
	groups      []rowGroup
	left, right []byte // the codes, packed for either side of the filter
}

// rowGroup holds what the margins need to know about a group's rows.
type rowGroup struct {
	length      float64 // the largest ‖x‖
	inverse     float64 // 1/s
	codedLength float64 // the largest ‖x‖/s
	codedError  float64 // the largest ‖e‖
}

// codeLayout splits a row into chunks, or into none if it is too long to quantize.
// The norm of a chunk's codes is bounded, so shorter chunks allow finer codes and
// a narrower margin, but each costs the filter a few instructions.
func codeLayout(dim int) kernel.Layout {
	longest := 32
	switch {
	case dim > maxCodedDim:
		return kernel.Layout{}
	case dim <= 128:
		longest = dim
	case dim <= 512:
		longest = 64
	}
	chunks := (dim + longest - 1) / longest
	return kernel.Layout{Chunks: chunks, ChunkLen: (dim + 4*chunks - 1) / (4 * chunks) * 4}
}

// StripBytes returns the memory that a prepared strip takes, with its float32 rows.
func StripBytes(rows, dim int) int64 {
	layout := codeLayout(dim)
	groups := (rows + kernel.Group - 1) / kernel.Group
	perGroup := layout.LeftBytes() + layout.RightBytes() + 2*kernel.Group + int(unsafe.Sizeof(rowGroup{}))
	return int64(unsafe.Sizeof(Strip{})) + int64(rows)*(4*int64(dim)+8) + int64(groups)*int64(perGroup)
}

// Prepare makes a strip of 1 to 65,536 rows, given one after another, and panics
// at any other count. The values must be finite. The strip keeps rows, which must
// not change while it is in use.
func (j *Join) Prepare(rows []float32) *Strip {
	n := len(rows) / j.dim
	if n < 1 || n > maxStripRows || n*j.dim != len(rows) {
		panic(fmt.Sprintf("graph: %d values are not 1 to %d rows of %d", len(rows), maxStripRows, j.dim))
	}
	groups := (n + kernel.Group - 1) / kernel.Group
	s := &Strip{
		dim:     j.dim,
		rows:    rows,
		lengths: make([]float64, n),
		order:   make([]uint16, groups*kernel.Group),
		groups:  make([]rowGroup, groups),
		left:    make([]byte, groups*j.layout.LeftBytes()),
		right:   make([]byte, groups*j.layout.RightBytes()),
	}
	scales := make([]float64, n)
	for i := range n {
		s.order[i] = uint16(i)
		s.lengths[i], scales[i] = measureRow(s.row(uint16(i)), j.layout)
	}
	slices.SortFunc(s.order[:n], func(p, q uint16) int { return cmp.Compare(scales[q], scales[p]) })
	for i := n; i < len(s.order); i++ {
		s.order[i] = s.order[n-1]
	}
	codes := make([]int8, j.layout.Len())
	for g := range s.groups {
		s.quantizeGroup(g, scales[s.groupOrder(g)[0]], j.layout, codes)
	}
	return s
}

func (s *Strip) row(i uint16) []float32 { return s.rows[int(i)*s.dim:][:s.dim] }

func (s *Strip) groupOrder(g int) *[kernel.Group]uint16 {
	return (*[kernel.Group]uint16)(s.order[g*kernel.Group:])
}

// groupRows returns the number of rows in group g, without the repeats that fill it.
func (s *Strip) groupRows(g int) int { return min(kernel.Group, len(s.lengths)-g*kernel.Group) }

// measureRow returns the length of x, and a scale at and above which its codes
// respect the kernel's two bounds.
//
// Rounding moves each of a chunk's k coordinates by at most ½, and so its norm by
// at most √k/2, which is held in reserve. Neither bound is lost to float64
// rounding: the codes and their squared norm are integers, so an excess would have
// to be at least 1.
func measureRow(x []float32, layout kernel.Layout) (length, scale float64) {
	if layout.Chunks == 0 {
		return math.Sqrt(Dot(x, x)), minScale
	}
	var total, largestChunk float64
	var largest uint32 // magnitudes are ordered as their bits are
	for chunk := range slices.Chunk(x, layout.ChunkLen) {
		var squares float64
		for _, v := range chunk {
			squares += float64(v) * float64(v)
			largest = max(largest, math.Float32bits(v)&math.MaxInt32)
		}
		total += squares
		largestChunk = max(largestChunk, squares)
	}
	room := kernel.MaxChunkNorm - math.Sqrt(float64(layout.ChunkLen))/2
	return math.Sqrt(total), max(minScale, float64(math.Float32frombits(largest))/kernel.MaxCode, math.Sqrt(largestChunk)/room)
}

// quantizeGroup packs the codes of group g and records its bounds. codes is
// scratch space for one row, and stays zero past the row's end.
func (s *Strip) quantizeGroup(g int, scale float64, layout kernel.Layout, codes []int8) {
	group := &s.groups[g]
	group.inverse = 1 / scale
	for i, row := range s.groupOrder(g)[:s.groupRows(g)] {
		group.length = max(group.length, s.lengths[row])
		if layout.Chunks > 0 {
			group.codedError = max(group.codedError, quantizeRow(codes, s.row(row), group.inverse))
			layout.Pack(s.left[g*layout.LeftBytes():], s.right[g*layout.RightBytes():], i, codes)
		}
	}
	group.codedLength = group.length * group.inverse
}

// quantizeRow rounds factor·x to integers and returns the norm of the error.
func quantizeRow(codes []int8, x []float32, factor float64) float64 {
	const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	var squares float64
	codes = codes[:len(x)]
	for k, v := range x {
		exact := float64(float64(v) * factor)
		shifted := exact + rounder
		codes[k] = int8(math.Float64bits(shifted))
		e := exact - (shifted - rounder)
		squares += e * e
	}
	return math.Sqrt(squares)
}
