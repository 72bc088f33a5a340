package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// lanes emits the routines that round an operand. Each takes eight values a round.
func lanes() {
	begin("laneExtents", "(peaks, squares, x *float64, rounds int)")
	peaksAt, squaresAt, x := arg("peaks"), arg("squares"), arg("x")
	peaks, squares, magnitude := load(at(peaksAt, 0), 2), load(at(squaresAt, 0), 2), build.YMM()
	build.VPCMPEQD(magnitude, magnitude, magnitude)
	build.VPSRLQ(operand.U8(1), magnitude, magnitude)
	repeat("round", arg("rounds"), func() {
		for h, v := range load(at(x, 0), 2) {
			build.VFMADD231PD(v, v, squares[h])
			build.VANDPD(magnitude, v, v)
			build.VMAXPD(v, peaks[h], peaks[h])
		}
		advance(x, line)
	})
	store(peaks, at(peaksAt, 0))
	store(squares, at(squaresAt, 0))
	end()

	begin("roundLanes", "(dst *int32, x, factors *float64, rounds int)")
	dst, x, factors := arg("dst"), arg("x"), load(at(arg("factors"), 0), 2)
	repeat("round", arg("rounds"), func() {
		for h, v := range load(at(x, 0), 2) {
			build.VMULPD(factors[h], v, v)
			build.VCVTPD2DQY(v, v.AsX())
			build.VMOVDQU(v.AsX(), at(dst, h*vector/2))
		}
		advance(x, line)
		advance(dst, line/2)
	})
	end()

	begin("scaleLanes", "(x, factors *float64, rounds int)")
	x, factors = arg("x"), load(at(arg("factors"), 0), 2)
	repeat("round", arg("rounds"), func() {
		values := load(at(x, 0), 2)
		for h, v := range values {
			build.VMULPD(factors[h], v, v)
		}
		store(values, at(x, 0))
		advance(x, line)
	})
	end()
}
