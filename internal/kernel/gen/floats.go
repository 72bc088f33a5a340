package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// addProduct adds a·b to sum with two roundings, since Go has no float32 FMA
// with which the plain twin could follow a fused one.
func addProduct(a operand.Op, b, sum reg.VecVirtual) {
	p := build.YMM()
	build.VMULPS(a, b, p)
	build.VADDPS(p, sum, sum)
}

// filterFloats meets four left rows with half of the right group at a time.
func filterFloats() {
	const greaterOrEqual = 0x1d
	begin("filterFloats", "(mask *uint64, left *float32, order *uint16, right *float32, dim, tiles int, cut float32)")
	mask, order, right := arg("mask"), arg("order"), arg("right")
	rowBytes := arg("dim")
	build.SHLQ(operand.U8(2), rowBytes)
	cut := build.YMM()
	build.VBROADCASTSS(address("cut"), cut)

	repeat("tile", arg("tiles"), func() {
		var rows [tileRows]reg.Register
		for i := range rows {
			rows[i] = build.GP64()
			build.MOVWQZX(at(order, 2*i), rows[i])
			build.IMULQ(rowBytes, rows[i])
			build.ADDQ(address("left"), rows[i])
		}
		column := clone(right)
		for half, label := range []string{"low", "high"} {
			sums, offset := zeros(2*tileRows), zero()
			build.Label(label)
			columns := load(at(column, 0), 2)
			for i, row := range rows {
				v := build.YMM()
				build.VBROADCASTSS(indexed(row, offset, 1, 0), v)
				addProduct(columns[0], v, sums[2*i])
				addProduct(columns[1], v, sums[2*i+1])
			}
			advance(column, line)
			advance(offset, 4)
			build.CMPQ(offset, rowBytes)
			build.JB(operand.LabelRef(label))
			for i, sum := range sums {
				bits := build.GP32()
				build.VCMPPS(operand.U8(greaterOrEqual), cut, sum, sum)
				build.VMOVMSKPS(sum, bits)
				build.MOVB(bits.As8(), at(mask, 4*(i/2)+2*half+i%2))
			}
		}
		advance(mask, 4*tileRows)
		advance(order, 2*tileRows)
	})
	end()
}
