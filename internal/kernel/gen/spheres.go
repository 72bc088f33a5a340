package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eachRow takes one row of some blocks a round. It broadcasts that row's entries of
// the single columns, and runs body on each half of the row.
func eachRow(columns []reg.Register, body func(factors []reg.VecVirtual, half func(block reg.Register) operand.Mem)) {
	offset := zero() // into a column; a block's rows are 8 times as far apart
	repeat("round", arg("rounds"), func() {
		var factors []reg.VecVirtual
		for _, column := range columns {
			factors = append(factors, broadcast(indexed(column, offset, 1, 0)))
		}
		for h := range 2 {
			body(factors, func(block reg.Register) operand.Mem { return indexed(block, offset, 8, h*vector) })
		}
		advance(offset, 8)
	})
}

func propose() {
	begin("propose8", "(t, y, s, grad, ease *float64, a, b, c float64, rounds int)")
	t, y, s, g := arg("t"), arg("y"), arg("s"), arg("grad")
	a, b, c := broadcast(address("a")), broadcast(address("b")), broadcast(address("c"))
	eachRow([]reg.Register{arg("ease")}, func(ease []reg.VecVirtual, half func(reg.Register) operand.Mem) {
		pull, point := build.YMM(), load(half(y), 1)[0]
		build.VMULPD(half(t), c, pull)
		build.VFMADD231PD(half(g), a, pull)
		build.VFMADD231PD(half(s), b, point)
		build.VFMADD231PD(pull, ease[0], point)
		build.VMOVUPS(point, half(t))
	})
	end()
}

// inverseRoots takes four values a round.
func inverseRoots() {
	begin("inverseRoots4", "(x *float64, one float64, rounds int)")
	x, one := arg("x"), broadcast(address("one"))
	repeat("round", arg("rounds"), func() {
		root := build.YMM()
		build.VSQRTPD(at(x, 0), root)
		build.VDIVPD(root, one, root)
		build.VMOVUPS(root, at(x, 0))
		advance(x, vector)
	})
	end()
}

func arrive() {
	begin("arrive8", "(y, s, t, scale *float64, keep float64, rounds int)")
	y, s, t, keep := arg("y"), arg("s"), arg("t"), broadcast(address("keep"))
	eachRow([]reg.Register{arg("scale")}, func(scale []reg.VecVirtual, half func(reg.Register) operand.Mem) {
		point, step := build.YMM(), build.YMM()
		build.VMULPD(half(t), scale[0], point)
		build.VSUBPD(half(y), point, step)
		build.VFMADD231PD(half(s), keep, step)
		build.VMOVUPS(point, half(y))
		build.VMOVUPS(step, half(s))
	})
	end()
}

func secant() {
	begin("secant8", "(chains, t, grad, y, s, own, ease *float64, cross float64, rounds int)")
	home, t, g, y, s := arg("chains"), arg("t"), arg("grad"), arg("y"), arg("s")
	cross, chains := broadcast(address("cross")), load(at(home, 0), 5)
	eachRow([]reg.Register{arg("own"), arg("ease")}, func(factors []reg.VecVirtual, half func(reg.Register) operand.Mem) {
		own, ease := factors[0], factors[1]
		gradient, change, eased, step := build.YMM(), build.YMM(), build.YMM(), load(half(s), 1)[0]
		build.VMULPD(half(t), cross, gradient)
		build.VFMADD231PD(half(y), own, gradient)
		build.VSUBPD(half(g), gradient, change)
		build.VMOVUPS(change, half(t))
		build.VMOVUPS(gradient, half(g))
		build.VFMADD231PD(step, change, chains[0])
		build.VFMADD231PD(step, gradient, chains[1])
		build.VMULPD(ease, change, eased)
		build.VFMADD231PD(eased, change, chains[2])
		build.VFMADD231PD(eased, gradient, chains[3])
		build.VMULPD(ease, gradient, eased)
		build.VFMADD231PD(eased, gradient, chains[4])
	})
	store(chains, at(home, 0))
	end()
}
