package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const pairsAtOnce = 4

// fineDots takes a cache line of each row of four pairs at a time.
func fineDots() {
	begin("fineDots512", "(dots *int32, left, right *int16, pairs *uint16, rounds, rowBytes int)")
	dots, pairs, rowBytes := arg("dots"), arg("pairs"), arg("rowBytes")
	repeat("round", arg("rounds"), func() {
		var (
			rows [2 * pairsAtOnce]reg.Register
			sums [pairsAtOnce]reg.VecVirtual
		)
		for i := range rows {
			rows[i] = build.GP64()
			build.MOVWQZX(at(pairs, 2*i), rows[i])
			build.IMULQ(rowBytes, rows[i])
			build.ADDQ(address([]string{"left", "right"}[i%2]), rows[i])
		}
		for i := range sums {
			sums[i] = zeros()
		}
		offset := constant(0)
		build.Label("line")
		for i, sum := range sums {
			x := load(operand.Mem{Base: rows[2*i], Index: offset, Scale: 1}, 1)[0]
			build.VPDPWSSD(operand.Mem{Base: rows[2*i+1], Index: offset, Scale: 1}, x, sum)
		}
		advance(offset, vector)
		build.CMPQ(offset, rowBytes)
		build.JB(operand.LabelRef("line"))

		build.VMOVDQU32(addAcross(sums), at(dots, 0))
		advance(dots, 4*pairsAtOnce)
		advance(pairs, 4*pairsAtOnce)
	})
	end()
}

// addAcross returns the totals of the lanes of four vectors.
func addAcross(sums [pairsAtOnce]reg.VecVirtual) reg.Register {
	merge := func(low, high func(...operand.Op), x, y reg.VecVirtual) reg.VecVirtual {
		l, h := build.ZMM(), build.ZMM()
		low(y, x, l)
		high(y, x, h)
		build.VPADDD(h, l, l)
		return l
	}
	first := merge(build.VPUNPCKLDQ, build.VPUNPCKHDQ, sums[0], sums[1])
	second := merge(build.VPUNPCKLDQ, build.VPUNPCKHDQ, sums[2], sums[3])
	all, upper := merge(build.VPUNPCKLQDQ, build.VPUNPCKHQDQ, first, second), build.ZMM()
	build.VEXTRACTI64X4(operand.U8(1), all, upper.AsY())
	build.VPADDD(upper.AsY(), all.AsY(), all.AsY())
	build.VEXTRACTI32X4(operand.U8(1), all.AsY(), upper.AsX())
	build.VPADDD(upper.AsX(), all.AsX(), all.AsX())
	return all.AsX()
}
