package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines here are for AVX-512, where a register holds a cache line: one row of
// width 8, or two of width 4.

func solverAVX512() {
	products(8, true)
	gram8x8Z()
	gram4x4Z()
	for _, width := range []int{8, 4, 1} {
		updateWideZ(width)
	}
	update4x4Z()
	axpbyZ()
}

// loadLines reads n consecutive cache lines.
func loadLines(from operand.Mem, n int) []reg.VecVirtual {
	regs := make([]reg.VecVirtual, n)
	for i := range regs {
		regs[i] = build.ZMM()
		build.VMOVUPD(from.Offset(i*line), regs[i])
	}
	return regs
}

func storeLines(regs []reg.VecVirtual, to operand.Mem) {
	for i, r := range regs {
		build.VMOVUPD(r, to.Offset(i*line))
	}
}

// spreadColumn fills each half of a register with that half's value k.
func spreadColumn(rows reg.VecVirtual, k int) reg.VecVirtual {
	r := build.ZMM()
	build.VPERMPD(operand.U8(0b01010101*k), rows, r)
	return r
}

// gram8x8Z takes one row a round.
func gram8x8Z() {
	begin("gram8x8Z", "(c, x, y *float64, rows int)")
	c, x, y := arg("c"), arg("x"), arg("y")
	sums := loadLines(at(c, 0), 8)
	repeat("round", arg("rows"), func() {
		build.PREFETCHT0(at(x, streamAhead))
		right := loadLines(at(y, 0), 1)[0]
		for k, sum := range sums {
			build.VFMADD231PD_BCST(at(x, 8*k), right, sum)
		}
		advance(x, line)
		advance(y, line)
	})
	storeLines(sums, at(c, 0))
	end()
}

// gram4x4Z takes two rows a round. A register has one row of the result, from both chains.
func gram4x4Z() {
	begin("gram4x4Z", "(sums, x, y *float64, rounds int)")
	out, x, y := arg("sums"), arg("x"), arg("y")
	var sums [4]reg.VecVirtual
	for k := range sums {
		sums[k] = build.ZMM()
		build.VBROADCASTF64X4(at(out, k*vector), sums[k])
		build.VINSERTF64X4(operand.U8(1), at(out, (4+k)*vector), sums[k], sums[k])
	}
	repeat("round", arg("rounds"), func() {
		build.PREFETCHT0(at(x, streamAhead))
		left, right := loadLines(at(x, 0), 1)[0], loadLines(at(y, 0), 1)[0]
		for k, sum := range sums {
			build.VFMADD231PD(right, spreadColumn(left, k), sum)
		}
		advance(x, line)
		advance(y, line)
	})
	for k, sum := range sums {
		for chain := range 2 {
			build.VEXTRACTF64X4(operand.U8(chain), sum, at(out, (4*chain+k)*vector))
		}
	}
	end()
}

// updateWideZ has a y of width 8, and takes eight rows a round.
func updateWideZ(width int) {
	begin(fmt.Sprintf("update%dx8Z", width), "(y, x, m *float64, rounds int)")
	y, x := arg("y"), arg("x")
	factors := loadLines(at(arg("m"), 0), width)
	repeat("round", arg("rounds"), func() {
		sums := loadLines(at(y, 0), 8)
		for k, right := range factors {
			build.PREFETCHT0(at(x, streamAhead+k*line))
			for i, sum := range sums {
				build.VFMADD231PD_BCST(at(x, 8*(i*width+k)), right, sum)
			}
		}
		storeLines(sums, at(y, 0))
		advance(x, width*line)
		advance(y, 8*line)
	})
	end()
}

// update4x4Z takes eight rows a round.
func update4x4Z() {
	begin("update4x4Z", "(y, x, m *float64, rounds int)")
	y, x, m := arg("y"), arg("x"), arg("m")
	var factors [4]reg.VecVirtual
	for k := range factors {
		factors[k] = build.ZMM()
		build.VBROADCASTF64X4(at(m, k*vector), factors[k])
	}
	repeat("round", arg("rounds"), func() {
		sums, rows := loadLines(at(y, 0), 4), loadLines(at(x, 0), 4)
		for k, right := range factors {
			build.PREFETCHT0(at(x, streamAhead+k*line))
			for i, sum := range sums {
				build.VFMADD231PD(right, spreadColumn(rows[i], k), sum)
			}
		}
		storeLines(sums, at(y, 0))
		advance(x, 4*line)
		advance(y, 4*line)
	})
	end()
}

// axpbyZ takes eight values a round.
func axpbyZ() {
	begin("axpby8Z", "(dst, x, y *float64, a, b float64, rounds int)")
	dst, x, y := arg("dst"), arg("x"), arg("y")
	a, b := build.ZMM(), build.ZMM()
	build.VBROADCASTSD(address("a"), a)
	build.VBROADCASTSD(address("b"), b)
	offset := zero()
	repeat("round", arg("rounds"), func() {
		build.PREFETCHT0(indexed(x, offset, 1, streamAhead))
		sum := build.ZMM()
		build.VMULPD(indexed(y, offset, 1, 0), b, sum)
		build.VFMADD231PD(indexed(x, offset, 1, 0), a, sum)
		build.VMOVUPD(sum, indexed(dst, offset, 1, 0))
		advance(offset, line)
	})
	end()
}
