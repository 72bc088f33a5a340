package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fineDots takes a cache line of each row at a time, and prefetches the rows of the pair
// that comes ahead pairs later, which must exist.
func fineDots() {
	begin("fineDots", "(dots *int32, left, right *int16, pairs *uint16, count, rowBytes, ahead int)")
	dots, pairs, rowBytes, ahead := arg("dots"), arg("pairs"), arg("rowBytes"), arg("ahead")
	left, right := arg("left"), arg("right")
	row := func(number operand.Mem, base reg.Register) reg.Register {
		r := build.GP64()
		build.MOVWQZX(number, r)
		build.IMULQ(rowBytes, r)
		build.ADDQ(base, r)
		return r
	}

	repeat("pair", arg("count"), func() {
		x, y := row(at(pairs, 0), left), row(at(pairs, 2), right)
		nextX, nextY := row(indexed(pairs, ahead, 4, 0), left), row(indexed(pairs, ahead, 4, 2), right)

		sums, offset := zeros(2), zero()
		build.Label("line")
		build.PREFETCHT0(indexed(nextX, offset, 1, 0))
		build.PREFETCHT0(indexed(nextY, offset, 1, 0))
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
