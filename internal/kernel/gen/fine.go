package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fineDots takes a cache line of each row at a time. Left rows are scattered over
// a whole strip, so it prefetches that of a later pair, or of the last.
func fineDots() {
	const pairsAhead = 3
	begin("fineDots", "(dots *int32, left, right *int16, pairs *uint16, count, rowBytes int)")
	dots, pairs, count, rowBytes := arg("dots"), arg("pairs"), arg("count"), arg("rowBytes")
	left, right, last := arg("left"), arg("right"), build.GP64()
	build.LEAQ(indexed(pairs, count, 4, -4), last)
	row := func(number operand.Mem, base reg.Register) reg.Register {
		r := build.GP64()
		build.MOVWQZX(number, r)
		build.IMULQ(rowBytes, r)
		build.ADDQ(base, r)
		return r
	}

	repeat("pair", count, func() {
		later := build.GP64()
		build.LEAQ(at(pairs, 4*pairsAhead), later)
		build.CMPQ(later, last)
		build.CMOVQHI(last, later)
		x, y, next := row(at(pairs, 0), left), row(at(pairs, 2), right), row(at(later, 0), left)

		sums, offset := zeros(2), zero()
		build.Label("line")
		build.PREFETCHT0(indexed(next, offset, 1, 0))
		for h, v := range load(indexed(x, offset, 1, 0), 2) {
			build.VPMADDWD(indexed(y, offset, 1, h*vector), v, v)
			build.VPADDD(v, sums[h], sums[h])
		}
		advance(offset, line)
		build.CMPQ(offset, rowBytes)
		build.JB(operand.LabelRef("line"))

		build.VPADDD(sums[1], sums[0], sums[0])
		sum, upper := sums[0].AsX(), build.XMM()
		build.VEXTRACTI128(operand.U8(1), sums[0], upper)
		build.VPADDD(upper, sum, sum)
		for _, shuffle := range []uint8{0b1110, 0b01} {
			build.VPSHUFD(operand.U8(shuffle), sum, upper)
			build.VPADDD(upper, sum, sum)
		}
		build.VMOVD(sum, at(dots, 0))
		advance(dots, 4)
		advance(pairs, 4)
	})
	end()
}
