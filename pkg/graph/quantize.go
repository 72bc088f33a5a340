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

	// maxCodedDim is the last dimension that has 8-bit codes. By then the bits
	// that each chunk loses to its shift have more than doubled the margin.
	maxCodedDim = 1 << 15

	// minScale is the scale of a zero row. Any other row's is larger.
	minScale = 0x1p-200
)

// Strip is a run of rows prepared for a [Join]. It never changes, and may be used
// as either operand by any number of goroutines.
//
// Each row x is held twice as s·(q+e), with a scale s, integer codes q and an error
// e: in 8 bits for the filter, and in 16 for the recheck. Rows are sorted by the
// 8-bit scale that they need, which gives each its place, and taken in groups of
// 32 that share the largest. So a row's scale is close to its own however much
// lengths differ, and yet one integer bound serves a whole block of pairs.
type Strip struct {
	dim         int
	rows        []float32
	order       []uint16 // row numbers by place; the last repeats to fill its group
	groups      []rowGroup
	left, right []byte       // the 8-bit codes, packed for either side of the filter
	fine        []int16      // the 16-bit codes, by place
	bounds      []fineBounds // by place
}

// fineBounds holds what the recheck needs to know about a row's 16-bit codes.
type fineBounds struct {
	inverse float64 // 1/s
	margin  float64 // see fineMargin
}

// rowGroup holds what the filters' margins need to know about a group's rows.
type rowGroup struct {
	length      float64 // the largest ‖x‖
	inverse     float64 // 1/s
	codedLength float64 // the largest ‖x‖/s
	codedError  float64 // the largest ‖e‖
}

// codeLayout splits a row into chunks, or into none beyond maxCodedDim.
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
	perRow := 4*dim + 2*kernel.FineLen(dim) + int(unsafe.Sizeof(fineBounds{}))
	return int64(unsafe.Sizeof(Strip{})) + int64(rows)*int64(perRow) + int64(groups)*int64(perGroup)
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
		dim:    j.dim,
		rows:   rows,
		order:  make([]uint16, groups*kernel.Group),
		groups: make([]rowGroup, groups),
		left:   make([]byte, groups*j.layout.LeftBytes()),
		right:  make([]byte, groups*j.layout.RightBytes()),
		fine:   make([]int16, n*kernel.FineLen(j.dim)),
		bounds: make([]fineBounds, n),
	}
	sizes := make([]rowSize, n)
	for i := range n {
		s.order[i], sizes[i] = uint16(i), measureRow(s.row(uint16(i)), j.layout)
	}
	slices.SortFunc(s.order[:n], func(p, q uint16) int { return cmp.Compare(sizes[q].scale, sizes[p].scale) })
	for i := n; i < len(s.order); i++ {
		s.order[i] = s.order[n-1]
	}
	codes := make([]int8, j.layout.Len())
	for g := range s.groups {
		s.quantizeGroup(g, sizes, j.layout, codes)
	}
	return s
}

func (s *Strip) row(i uint16) []float32 { return s.rows[int(i)*s.dim:][:s.dim] }

func (s *Strip) groupOrder(g int) *[kernel.Group]uint16 {
	return (*[kernel.Group]uint16)(s.order[g*kernel.Group:])
}

// groupRows returns the number of rows in group g, without the repeats that fill it.
func (s *Strip) groupRows(g int) int { return min(kernel.Group, len(s.bounds)-g*kernel.Group) }

// rowSize holds a row's length and the least scales at which it may be quantized.
type rowSize struct{ length, scale, fineScale float64 }

func measureRow(x []float32, layout kernel.Layout) rowSize {
	chunkLen := cmp.Or(layout.ChunkLen, len(x))
	var total, largestChunk float64
	var largestBits uint32 // magnitudes are ordered as their bits are
	for from := 0; from < len(x); from += chunkLen {
		var squares float64
		for _, v := range x[from:min(from+chunkLen, len(x))] {
			squares += float64(v) * float64(v)
			largestBits = max(largestBits, math.Float32bits(v)&math.MaxInt32)
		}
		total += squares
		largestChunk = max(largestChunk, squares)
	}
	length, largest := math.Sqrt(total), float64(math.Float32frombits(largestBits))
	return rowSize{
		length:    length,
		scale:     leastScale(largest/kernel.MaxCode, math.Sqrt(largestChunk), kernel.MaxChunkNorm, chunkLen),
		fineScale: leastScale(largest/math.MaxInt16, length, kernel.MaxFineNorm, len(x)),
	}
}

// leastScale returns a scale, no less than floor, at and above which the codes of
// k coordinates with the given norm have a norm of at most limit.
//
// Rounding moves each coordinate by at most ½, and so the norm by at most √k/2,
// which is held in reserve. If that is nearly all there is, a norm of 1 before
// rounding is at most 2 after it. The reserve has a further 2⁻¹⁰ for float64
// rounding.
func leastScale(floor, norm, limit float64, k int) float64 {
	return max(minScale, floor, norm/max(1, limit-math.Sqrt(float64(k))/2-0x1p-10))
}

// quantizeGroup stores both kinds of codes for group g, and their bounds. codes is
// scratch space for one row, and stays zero past the row's end.
func (s *Strip) quantizeGroup(g int, sizes []rowSize, layout kernel.Layout, codes []int8) {
	group, order := &s.groups[g], s.groupOrder(g)[:s.groupRows(g)]
	group.inverse = 1 / sizes[order[0]].scale
	for i, row := range order {
		group.length = max(group.length, sizes[row].length)
		if layout.Chunks > 0 {
			group.codedError = max(group.codedError, quantizeRow(codes, s.row(row), group.inverse))
			layout.Pack(s.left[g*layout.LeftBytes():], s.right[g*layout.RightBytes():], i, codes)
		}
		place, inverse := g*kernel.Group+i, 1/sizes[row].fineScale
		errorNorm := quantizeRow(s.fine[place*kernel.FineLen(s.dim):], s.row(row), inverse)
		s.bounds[place] = fineBounds{inverse, fineMargin(s.dim, errorNorm)}
	}
	group.codedLength = group.length * group.inverse
}

// quantizeRow rounds factor·x to integers and returns the norm of the error.
func quantizeRow[Code int8 | int16](codes []Code, x []float32, factor float64) float64 {
	const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	var squares float64
	codes = codes[:len(x)]
	for k, v := range x {
		exact := float64(float64(v) * factor)
		shifted := exact + rounder
		codes[k] = Code(math.Float64bits(shifted))
		e := exact - (shifted - rounder)
		squares += e * e
	}
	return math.Sqrt(squares)
}
