package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// flatAhead is the distance in entries at which a flat product prefetches rows of x.
// Many come from memory, and the second-level cache can wait for more lines at once
// than the first.
const flatAhead = 320

// rowSum is a row of sums in registers.
type rowSum struct {
	regs                  []reg.VecVirtual
	register              func() reg.VecVirtual
	add, fuse, move, load func(...operand.Op) // load reads a weight into every lane
}

func newRowSum(width int, avx512 bool) rowSum {
	s := rowSum{register: build.YMM, add: build.VADDPD, fuse: build.VFMADD231PD, move: build.VMOVUPD, load: build.VBROADCASTSD}
	switch {
	case avx512:
		s.register = build.ZMM
	case width == 8:
		s.regs = append(s.regs, s.register())
	case width == 2:
		s.register, s.load = build.XMM, build.VMOVDDUP
	case width == 1:
		s = rowSum{register: build.XMM, add: build.VADDSD, fuse: build.VFMADD231SD, move: build.VMOVSD, load: build.VMOVSD}
	}
	s.regs = append(s.regs, s.register())
	for _, r := range s.regs {
		build.VXORPD(r, r, r)
	}
	return s
}

// flatProduct emits a routine that consumes rows until there are none or it has added
// entriesPerCall entries, and reports how far it came.
func flatProduct(width int, weighted, avx512 bool) {
	begin(routineName(fmt.Sprint("flat", width), weighted, avx512),
		"(y, x *float64, rows *uint32, rowCount int, cols []uint32, weights []float64) (rowsDone, entriesDone int)")
	y, x, rows := arg("y"), arg("x"), arg("rows")
	cols, colCount := build.Load(build.Param("cols").Base(), build.GP64()), build.Load(build.Param("cols").Len(), build.GP64())
	var weights reg.Register
	if weighted {
		weights = build.Load(build.Param("weights").Base(), build.GP64())
	}
	// rowAt reads a row's number, and returns its place in a block.
	rowAt := func(block reg.Register, number operand.Mem) operand.Mem {
		r := build.GP64()
		build.MOVL(number, r.As32())
		if width > 1 {
			build.SHLQ(operand.U8(bits.TrailingZeros(uint(width))), r)
		}
		return indexed(block, r, 8, 0)
	}
	row, entry, ahead := zero(), zero(), build.GP64()
	build.LEAQ(at(cols, 4*flatAhead), ahead)
	build.SUBQ(operand.U32(flatAhead), colCount)

	build.Label("row")
	stop := build.GP64()
	build.MOVL(indexed(rows, row, 8, 4), stop.As32())
	build.ADDQ(entry, stop)
	build.Comment("Look ahead only while that stays inside cols.")
	build.CMPQ(stop, colCount)
	build.CMOVQGT(cols, ahead)
	build.PREFETCHT0(indexed(cols, entry, 4, 4*flatAhead+2*indexAhead))
	sum := newRowSum(width, avx512)
	build.CMPQ(entry, stop)
	build.JAE(operand.LabelRef("store"))

	build.Label("entry")
	build.PREFETCHT1(rowAt(x, indexed(ahead, entry, 4, 0)))
	from := rowAt(x, indexed(cols, entry, 4, 0))
	weight := sum.register()
	if weighted {
		sum.load(indexed(weights, entry, 8, 0), weight)
	}
	for h, r := range sum.regs {
		if weighted {
			sum.fuse(from.Offset(h*vector), weight, r)
		} else {
			sum.add(from.Offset(h*vector), r, r)
		}
	}
	build.INCQ(entry)
	build.CMPQ(entry, stop)
	build.JB(operand.LabelRef("entry"))

	build.Label("store")
	to := rowAt(y, indexed(rows, row, 8, 0))
	build.Comment("Rows come in any order within a shard of 256 or more.")
	build.PREFETCHT1(to.Offset(256 * 8 * width))
	for h, r := range sum.regs {
		sum.move(r, to.Offset(h*vector))
	}
	build.INCQ(row)
	build.CMPQ(entry, operand.U32(entriesPerCall))
	build.JAE(operand.LabelRef("done"))
	build.CMPQ(row, address("rowCount"))
	build.JB(operand.LabelRef("row"))

	build.Label("done")
	build.Store(row, build.Return("rowsDone"))
	build.Store(entry, build.Return("entriesDone"))
	end()
}
