package linalg

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/random"
	"github.com/geospec/geospec/internal/small"
)

// Space queues operations for a backend and numbers them. It serves one
// computation on one goroutine. After an error every reduction fails with it.
type Space struct {
	ctx     context.Context
	backend Backend
	queue   []Op
	waiting []*Pending
	sent    uint64
	blocks  uint32
	draws   uint64
	seed    uint64
	err     error
}

// NewSpace returns a space whose work ends with ctx and whose random blocks
// follow from seed.
func NewSpace(ctx context.Context, backend Backend, seed uint64) *Space {
	return &Space{ctx: ctx, backend: backend, seed: seed}
}

// Interrupted returns the reason why the work must end, or nil.
func (s *Space) Interrupted() error { return context.Cause(s.ctx) }

// Rows returns the number of rows in every block.
func (s *Space) Rows() int { return s.backend.Rows() }

// Flush performs the queued operations.
func (s *Space) Flush() error {
	_, err := s.flush()
	return err
}

// flush returns the result of the last queued operation.
func (s *Space) flush() ([]float64, error) {
	ops, waiting := s.queue, s.waiting
	s.queue, s.waiting = nil, nil
	if s.err != nil || len(ops) == 0 {
		return nil, s.err
	}
	results, err := s.backend.Run(s.ctx, s.sent, ops)
	if err != nil {
		s.err = err
		return nil, err
	}
	s.sent += uint64(len(ops))
	for _, p := range waiting {
		p.Values = results[p.at]
	}
	return results[len(ops)-1], nil
}

// push copies the lists of blocks, which callers go on to change.
func (s *Space) push(op Op) {
	op.Left, op.Right = slices.Clone(op.Left), slices.Clone(op.Right)
	s.queue = append(s.queue, op)
}

func (s *Space) reduce(op Op) ([]float64, error) {
	s.push(op)
	return s.flush()
}

// Pending is a reduction that waits in the queue, so that several can share one
// batch. Its values arrive with the next flush or reduction that succeeds. The methods
// whose names end in From can use it before then, and so save a round trip.
type Pending struct {
	Values []float64
	at     int // in the queue
}

func (s *Space) later(op Op) *Pending {
	p := &Pending{at: len(s.queue)}
	s.push(op)
	s.waiting = append(s.waiting, p)
	return p
}

// pushFrom queues an operation whose Floats are a times a reduction's result.
func (s *Space) pushFrom(op Op, a float64, p *Pending) {
	if p.Values != nil {
		op.Floats = floats.ScaleTo(make([]float64, len(p.Values)), a, p.Values)
	} else {
		op.Back, op.Scale = len(s.queue)-p.at, a
	}
	s.push(op)
}

// New returns a block of zeros.
func (s *Space) New(width int) Block {
	s.blocks++
	b := Block{ID: s.blocks, Width: width}
	s.push(Op{Kind: OpNew, Left: Tall{b}})
	return b
}

// NewTall returns a matrix of zeros, in full blocks and at most one narrow one.
func (s *Space) NewTall(columns int) Tall { return s.newBlocks(columns, BlockWidth) }

func (s *Space) newBlocks(columns, width int) Tall {
	var t Tall
	for ; columns > 0; columns -= width {
		t = append(t, s.New(min(columns, width)))
	}
	return t
}

// Free releases blocks.
func (s *Space) Free(blocks ...Block) {
	s.push(Op{Kind: OpFree, Left: blocks})
}

// Random fills dst with standard normal values, fresh at each call.
func (s *Space) Random(dst Block) {
	s.push(Op{Kind: OpRandom, Left: Tall{dst}, Ints: []uint64{s.seed, s.draws}})
	s.draws++
}

// Unit sets dst to the leading columns of the identity.
func (s *Space) Unit(dst Tall) { s.push(Op{Kind: OpUnit, Left: dst}) }

// Latent sets dst, which has a column for each dimension, to the vectors that
// the graph was built from.
func (s *Space) Latent(dst Tall) { s.push(Op{Kind: OpLatent, Left: dst}) }

// Labels sets the single column dst to the graph's planted labels.
func (s *Space) Labels(dst Block) { s.push(Op{Kind: OpLabels, Left: Tall{dst}}) }

// Diagonal sets the single column dst to the diagonal of the graph's matrix.
func (s *Space) Diagonal(dst Block) { s.push(Op{Kind: OpDiagonal, Left: Tall{dst}}) }

// Magnitudes sets the single column dst to the sum of magnitudes in each row of
// the graph's matrix, without the diagonal.
func (s *Space) Magnitudes(dst Block) { s.push(Op{Kind: OpMagnitudes, Left: Tall{dst}}) }

// AddToRows adds row to every row of dst.
func (s *Space) AddToRows(dst Block, row []float64) {
	s.push(Op{Kind: OpAddToRows, Left: Tall{dst}, Floats: slices.Clone(row)})
}

// AddToRowsFrom adds a·row to every row of dst.
func (s *Space) AddToRowsFrom(dst Block, a float64, row *Pending) {
	s.pushFrom(Op{Kind: OpAddToRows, Left: Tall{dst}}, a, row)
}

// Axpby sets dst = a·x + b·y. dst may be x or y.
func (s *Space) Axpby(dst Block, a float64, x Block, b float64, y Block) {
	s.push(Op{Kind: OpAxpby, Left: Tall{dst}, Right: Tall{x, y}, Floats: []float64{a, b}})
}

// Scale sets dst = a·x. dst may be x.
func (s *Space) Scale(dst Block, a float64, x Block) { s.Axpby(dst, a, x, 0, x) }

// ScaleRows sets dst = Diag(d)·x for a single column d. dst may be x.
func (s *Space) ScaleRows(dst, d, x Block) {
	s.push(Op{Kind: OpScaleRows, Left: Tall{dst}, Right: Tall{d, x}})
}

// AddScaledRows adds Diag(d)·x to dst for a single column d.
func (s *Space) AddScaledRows(dst, d, x Block) {
	s.push(Op{Kind: OpAddScaledRows, Left: Tall{dst}, Right: Tall{d, x}})
}

// AddRowDots adds the dot product of row i of x and row i of y to entry i of the
// single column dst.
func (s *Space) AddRowDots(dst, x, y Block) {
	s.push(Op{Kind: OpAddRowDots, Left: Tall{dst}, Right: Tall{x, y}})
}

// InverseSqrt sets each entry of dst to 1/√(x + shift), or to 0 where x + shift
// is not positive. dst may be x.
func (s *Space) InverseSqrt(dst, x Block, shift float64) {
	s.push(Op{Kind: OpInverseSqrt, Left: Tall{dst}, Right: Tall{x}, Floats: []float64{shift}})
}

// Sign sets each entry of dst to the sign of x's, or to tie where that is zero.
// dst may be x.
func (s *Space) Sign(dst, x Block, tie float64) {
	s.push(Op{Kind: OpSign, Left: Tall{dst}, Right: Tall{x}, Floats: []float64{tie}})
}

// Flip negates entry (i, j) of x with probability rates[j], rounded up to a
// multiple of 1/256, if x[i,j]·field[i,j] is at least entry i of the single
// column level. The coins are fresh at each call.
func (s *Space) Flip(x, field, level Block, rates []float64) {
	s.push(Op{
		Kind: OpFlip, Left: Tall{x}, Right: Tall{field, level},
		Floats: slices.Clone(rates), Ints: []uint64{s.seed, s.draws},
	})
	s.draws++
}

// Normals returns a small matrix of standard normal values, fresh at each call.
func (s *Space) Normals(rows, columns int) *mat.Dense {
	stream := random.New(s.seed, random.Rounding.Nth(s.draws), 0)
	s.draws++
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = stream.Normal()
	}
	return mat.NewDense(rows, columns, values)
}

// Mul sets dst = x·m. dst may share blocks with x.
func (s *Space) Mul(dst, x Tall, m mat.Matrix) {
	s.push(Op{Kind: OpMul, Left: dst, Right: x, Floats: tile(x, dst, 1, m)})
}

// MulAdd adds a·x·m to dst.
func (s *Space) MulAdd(dst Tall, a float64, x Tall, m mat.Matrix) {
	s.push(Op{Kind: OpMulAdd, Left: dst, Right: x, Floats: tile(x, dst, a, m)})
}

// MulAddFrom adds a·x·m to dst, where m is the Gram matrix of blocks as wide as x's
// and dst's.
func (s *Space) MulAddFrom(dst Tall, a float64, x Tall, m *Pending) {
	s.pushFrom(Op{Kind: OpMulAdd, Left: dst, Right: x}, a, m)
}

// ResidualsFrom subtracts from each column of w the multiple of x's that is its
// [Quotient]. forms is xᵀ[x w].
func (s *Space) ResidualsFrom(w, x Block, forms *Pending) {
	s.pushFrom(Op{Kind: OpResiduals, Left: Tall{w}, Right: Tall{x}}, 1, forms)
}

// Quotient returns xᵀw/xᵀx and xᵀx for column j, from the tiles of xᵀ[x w] for two
// blocks of a width. A zero column counts as having length 1.
func Quotient(forms []float64, width, j int) (quotient, square float64) {
	square = cmp.Or(forms[j*width+j], 1)
	return forms[(width+j)*width+j] / square, square
}

// Product sets dst = A·x, where A is the graph's matrix.
func (s *Space) Product(dst, x Block) {
	s.push(Op{Kind: OpProduct, Left: Tall{dst}, Right: Tall{x}})
}

// Gram returns xᵀy.
func (s *Space) Gram(x, y Tall) (*mat.Dense, error) {
	tiles, err := s.reduce(Op{Kind: OpGram, Left: x, Right: y})
	if err != nil {
		return nil, err
	}
	return Untile(x, y, tiles), nil
}

// Untile returns xᵀy from the values of [Space.QueueGram].
func Untile(x, y Tall, tiles []float64) *mat.Dense {
	m := mat.NewDense(x.Columns(), y.Columns(), nil)
	eachTiled(x, y, func(at, i, j int) { m.Set(i, j, tiles[at]) })
	return m
}

// QueueGram queues xᵀy, whose values come tile by tile, as in an [Op].
func (s *Space) QueueGram(x, y Tall) *Pending { return s.later(Op{Kind: OpGram, Left: x, Right: y}) }

// QueueDot queues the sum of the products of matching entries of x and y, whose
// blocks are equally wide in turn.
func (s *Space) QueueDot(x, y Tall) *Pending { return s.later(Op{Kind: OpDot, Left: x, Right: y}) }

// QueueColumnSums queues the sum of each column.
func (s *Space) QueueColumnSums(x Block) *Pending {
	return s.later(Op{Kind: OpColumnSums, Left: Tall{x}})
}

// ColumnSums returns the sum of each column.
func (s *Space) ColumnSums(x Block) ([]float64, error) {
	return s.reduce(Op{Kind: OpColumnSums, Left: Tall{x}})
}

// ColumnPeak returns the largest magnitude in each column.
func (s *Space) ColumnPeak(x Block) ([]float64, error) {
	return s.reduce(Op{Kind: OpColumnPeak, Left: Tall{x}})
}

// Select moves the listed columns of x into a new matrix, which may reuse x's
// blocks. x must not be used afterwards.
func (s *Space) Select(x Tall, columns []int) Tall {
	pick := mat.NewDense(x.Columns(), len(columns), nil)
	for j, column := range columns {
		pick.Set(column, j, 1)
	}
	return s.Replace(x, pick, BlockWidth)
}

// Widen moves x into full blocks and at most one narrow one. x must not be used afterwards.
func (s *Space) Widen(x Tall) Tall {
	if !slices.ContainsFunc(x[:len(x)-1], func(b Block) bool { return b.Width < BlockWidth }) {
		return x
	}
	return s.Replace(x, small.Identity(x.Columns()), BlockWidth)
}

// Replace returns x·m in blocks of a width. It reuses those of x that fit, and frees
// the rest.
func (s *Space) Replace(x Tall, m mat.Matrix, width int) Tall {
	_, columns := m.Dims()
	var dst, unused Tall
	for _, b := range x {
		if b.Width == width && columns >= width {
			dst = append(dst, b)
			columns -= width
		} else {
			unused = append(unused, b)
		}
	}
	dst = append(dst, s.newBlocks(columns, width)...)
	s.Mul(dst, x, m)
	s.Free(unused...)
	return dst
}

// tile lays out a·m as an Op expects it.
func tile(rows, columns Tall, a float64, m mat.Matrix) []float64 {
	r, c := m.Dims()
	if r != rows.Columns() || c != columns.Columns() {
		panic(mat.ErrShape)
	}
	tiles := make([]float64, r*c)
	eachTiled(rows, columns, func(at, i, j int) { tiles[at] = a * m.At(i, j) })
	return tiles
}

// eachTiled visits the entries (i, j) of a small matrix in tile order.
func eachTiled(rows, columns Tall, visit func(at, i, j int)) {
	at, top := 0, 0
	for _, r := range rows {
		left := 0
		for _, c := range columns {
			for i := range r.Width {
				for j := range c.Width {
					visit(at, top+i, left+j)
					at++
				}
			}
			left += c.Width
		}
		top += r.Width
	}
}
