package engine

import (
	"context"
	"errors"

	"github.com/geospec/geospec/internal/kernel"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// A pull needs a neighbour's whole point before it can weigh it, so points travel
// as whole rows instead of block by block. In float32 they take half the traffic
// and half the cache.

// pullBatch is the number of neighbours whose rows stay in the first-level cache
// between their dot products and their sum, at the usual dimensions.
const pullBatch = 64

func mapCurve(r *rowSlice, op *linalg.OpCurve) {
	dst := r.of(op.Dst).data
	for i, v := range r.of(op.X).data {
		dst[i], _ = op.F.At(v)
	}
}

func pullWidth(columns int) int {
	return (columns + kernel.GatherLanes - 1) / kernel.GatherLanes * kernel.GatherLanes
}

// PullBytes returns the size of the panel buffers that one of several engines, with
// contiguous shards, needs for a pull on points of so many columns.
func PullBytes(rows, columns int) int { return 4 * min(rows, 2*graph.PanelSize) * pullWidth(columns) }

// puller is the state of one pull.
type puller struct {
	curve                 kernel.Curve
	width                 int       // of a packed point
	points                []float32 // those owned, packed
	force                 []matrix
	bend, slopes, squares []float64
}

// pulled returns the blocks that a pull sets.
func pulled(op *linalg.OpPull) linalg.Tall {
	return linalg.Pull{Force: op.Force, Bend: op.Bend, Slopes: op.Slopes, Squares: op.Squares}.Blocks()
}

// pull performs a [linalg.OpPull].
func (e *Engine) pull(ctx context.Context, op *linalg.OpPull) error {
	points, dst := e.tall(op.Points), e.tall(pulled(op))
	if len(dst) != len(points)+3 || columns(dst) != columns(points)+3 {
		return errors.New("the operands do not make a pull")
	}
	p := puller{
		curve: kernel.Curve(op.F), width: pullWidth(columns(points)), force: e.tall(op.Force),
		bend: e.block(op.Bend).data, slopes: e.block(op.Slopes).data, squares: e.block(op.Squares).data,
	}
	if e.lap == nil || e.lap.width != p.width {
		e.lap = e.newLap(p.width)
	}
	p.points = e.lap.points
	err := e.parallel(ctx, len(e.shards), func(_, i int) error {
		s := &e.shards[i]
		p.pack(s, points)
		for _, m := range dst {
			clear(m.rows(s.local, s.count).data)
		}
		return nil
	})
	if err != nil {
		return err
	}

	// A row adds up each panel by itself and meets the panels in a fixed order, so
	// its sums do not depend on the layout.
	lengths := make([]float32, min(graph.PanelSize, e.Rows())) // squared
	arrangers := make([]graph.Arranger, e.Threads)
	return e.lap.run(func(panel int, rows []float32, shards []shard) error {
		for j := range len(rows) / p.width {
			row := rows[j*p.width:][:p.width]
			lengths[j] = kernel.LaneDot(row, row)
		}
		return e.parallel(ctx, len(shards), func(thread, i int) error {
			sum := make([]float32, p.width)
			arrangers[thread].EachRun(shards[i].built.rows(), panel, func(row int, cols []uint16) {
				p.addRun(shards[i].local+row, cols, rows, lengths, sum)
			})
			return nil
		})
	})
}

// pack rounds a shard's points and lays each in one row, padded with zeros.
func (p *puller) pack(s *shard, blocks []matrix) {
	for i := s.local; i < s.local+s.count; i++ {
		row := p.points[i*p.width:][:p.width]
		for _, m := range blocks {
			for k, v := range m.rows(i, 1).data {
				row[k] = float32(v)
			}
			row = row[m.width:]
		}
		clear(row)
	}
}

// addRun adds the pull of some rows of a panel on the owned row i. sum is scratch.
func (p *puller) addRun(i int, cols []uint16, rows, lengths, sum []float32) {
	var (
		dots, forces [pullBatch]float32
		sums         kernel.WeighSums
	)
	own := p.points[i*p.width:][:p.width]
	length := float64(kernel.LaneDot(own, own))
	clear(sum)
	for ; len(cols) > 0; cols = cols[min(len(cols), pullBatch):] {
		some := cols[:min(len(cols), pullBatch)]
		kernel.GatherDots(dots[:], own, rows, some)
		kernel.Weigh(&sums, forces[:], dots[:], &p.curve, length, lengths, some)
		kernel.GatherSum(sum, rows, some, forces[:])
	}
	p.bend[i] -= sums.Bend
	p.slopes[i] -= sums.Slopes
	p.squares[i] += sums.Squares
	for _, m := range p.force {
		kernel.AddWidened(m.rows(i, 1).data, sum)
		sum = sum[m.width:]
	}
}
