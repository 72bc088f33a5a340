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

// pairDots takes 32 coordinates at a time, then 8, then the rest under the mask
// at tail.
func pairDots() {
	begin("pairDots", "(dots, left, right *float32, pairs *uint16, count, dim int, tail *int32)")
	dots, pairs := arg("dots"), arg("pairs")
	rowBytes := arg("dim")
	build.SHLQ(operand.U8(2), rowBytes)
	wideEnd, narrowEnd := clone(rowBytes), clone(rowBytes)
	build.ANDQ(operand.I32(-4*vector), wideEnd)
	build.ANDQ(operand.I32(-vector), narrowEnd)
	tail := load(at(arg("tail"), 0), 1)[0]
	row := func(offset int, base string) reg.Register {
		r := build.GP64()
		build.MOVWQZX(at(pairs, offset), r)
		build.IMULQ(rowBytes, r)
		build.ADDQ(address(base), r)
		return r
	}

	repeat("pair", arg("count"), func() {
		x, y := row(0, "left"), row(2, "right")
		sums, offset := zeros(4), zero()
		until := func(label string, stop reg.Register, vectors int) {
			build.CMPQ(offset, stop)
			build.JAE(operand.LabelRef(label + "Done"))
			build.Label(label)
			for i, v := range load(indexed(x, offset, 1, 0), vectors) {
				addProduct(indexed(y, offset, 1, i*vector), v, sums[i])
			}
			advance(offset, vectors*vector)
			build.CMPQ(offset, stop)
			build.JB(operand.LabelRef(label))
			build.Label(label + "Done")
		}
		until("wide", wideEnd, 4)
		until("narrow", narrowEnd, 1)
		build.CMPQ(offset, rowBytes)
		build.JAE(operand.LabelRef("fold"))
		u, v := build.YMM(), build.YMM()
		build.VMASKMOVPS(indexed(x, offset, 1, 0), tail, u)
		build.VMASKMOVPS(indexed(y, offset, 1, 0), tail, v)
		addProduct(u, v, sums[0])

		build.Label("fold")
		build.VMOVSS(fold(sums), at(dots, 0))
		advance(dots, 4)
		advance(pairs, 4)
	})
	end()
}

// fold sums the 32 lanes of four vectors by adding the upper half to the lower
// until one is left.
func fold(sums []reg.VecVirtual) reg.Register {
	build.VADDPS(sums[2], sums[0], sums[0])
	build.VADDPS(sums[3], sums[1], sums[1])
	build.VADDPS(sums[1], sums[0], sums[0])
	sum, upper := sums[0].AsX(), build.XMM()
	build.VEXTRACTF128(operand.U8(1), sums[0], upper)
	build.VADDPS(upper, sum, sum)
	build.VMOVHLPS(sum, sum, upper)
	build.VADDPS(upper, sum, sum)
	build.VMOVSHDUP(sum, upper)
	build.VADDSS(upper, sum, sum)
	return sum
}
