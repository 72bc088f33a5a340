package linalg

import "context"

// BlockWidth is the largest number of columns in a block. Eight float64 values
// fill one cache line, which is what a sparse product fetches for each entry.
const BlockWidth = 8

// Block is a handle to a matrix with a row for each vertex.
type Block struct {
	ID    uint32
	Width int
}

// Tall is a matrix made of blocks side by side.
type Tall []Block

// Columns returns the total width.
func (t Tall) Columns() int {
	columns := 0
	for _, b := range t {
		columns += b.Width
	}
	return columns
}

// Kind names an operation. The [Space] method that queues it defines it.
type Kind string

// Operations that manage blocks or map each row by itself.
const (
	OpNew           Kind = "new"
	OpFree          Kind = "free"
	OpRandom        Kind = "random"
	OpUnit          Kind = "unit"
	OpLatent        Kind = "latent"
	OpLabels        Kind = "labels"
	OpDiagonal      Kind = "diagonal"
	OpAddToRows     Kind = "add-to-rows"
	OpAxpby         Kind = "axpby"
	OpScaleRows     Kind = "scale-rows"
	OpAddScaledRows Kind = "add-scaled-rows"
	OpAddRowDots    Kind = "add-row-dots"
	OpInverseSqrt   Kind = "inverse-sqrt"
	OpMul           Kind = "mul"
	OpMulAdd        Kind = "mul-add"
	OpResiduals     Kind = "residuals"
	OpMagnitudes    Kind = "magnitudes"
	OpSign          Kind = "sign"
	OpFlip          Kind = "flip"
	OpMove          Kind = "move"
)

// Reductions over rows.
const (
	OpGram       Kind = "gram"
	OpColumnSums Kind = "column-sums"
	OpColumnPeak Kind = "column-peak"
	OpFirstAbove Kind = "first-above"
	OpDot        Kind = "dot"
	OpSecant     Kind = "secant"
)

// OpProduct is the neighbour pass that multiplies by the graph's matrix.
const OpProduct Kind = "product"

// Fold says how the partial results of a reduction combine.
type Fold int

// The folds. FoldNone marks an operation that returns nothing.
const (
	FoldNone Fold = iota
	FoldSum
	FoldMax
)

// Fold returns the way results of this kind combine across shards.
func (k Kind) Fold() Fold {
	switch k {
	case OpGram, OpColumnSums, OpDot, OpSecant:
		return FoldSum
	case OpColumnPeak, OpFirstAbove, OpApart:
		return FoldMax
	default:
		return FoldNone
	}
}

// Op is one operation. A small matrix between two tall ones, whether in Floats
// or in a result, is stored tile by tile: for each block on its left, for each
// block on its right, one row-major tile.
type Op struct {
	Kind   Kind
	Left   Tall // the destination, or the left operand of a reduction
	Right  Tall // the sources
	Floats []float64
	Ints   []uint64

	// If Back is not 0, Floats is Scale times the result of the reduction so many
	// places earlier in the batch.
	Back  int
	Scale float64
}

// ResultSize returns the number of values that a reduction gives.
func (op Op) ResultSize() int {
	switch op.Kind {
	case OpGram:
		return op.Left.Columns() * op.Right.Columns()
	case OpDot:
		return 1
	case OpSecant:
		return secantSums
	case OpApart:
		return op.Left.Columns() + ApartFigures
	default:
		return op.Left.Columns()
	}
}

// Backend holds the blocks and the graph.
type Backend interface {
	// Rows returns the number of vertices.
	Rows() int

	// Run performs ops in order and returns a result for each, nil for those
	// that are not reductions. Operations are numbered from 0 over the life of
	// the backend, and first is the number of ops[0].
	Run(ctx context.Context, first uint64, ops []Op) ([][]float64, error)
}
