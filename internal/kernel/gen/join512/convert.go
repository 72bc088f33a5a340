package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const lanes = 8 // float64 values in a vector

func widen() {
	begin("widen512", "(dst *float64, src *float32, vectors int)")
	dst, src := arg("dst"), arg("src")
	repeat("vector", arg("vectors"), func() {
		build.VMOVUPD(widened(at(src, 0)), at(dst, 0))
		advance(dst, vector)
		advance(src, 4*lanes)
	})
	end()
}

func widened(from operand.Mem) reg.VecVirtual {
	r := build.ZMM()
	build.VCVTPS2PD(from, r)
	return r
}

func narrow() {
	begin("narrow512", "(dst *float32, src *float64, vectors int, factor float64)")
	dst, src, factor := arg("dst"), arg("src"), broadcast64(address("factor"))
	repeat("vector", arg("vectors"), func() {
		x := build.ZMM()
		build.VMULPD(at(src, 0), factor, x)
		build.VCVTPD2PS(x, x.AsY())
		build.VMOVUPS(x.AsY(), at(dst, 0))
		advance(dst, 4*lanes)
		advance(src, vector)
	})
	end()
}

func extent() {
	const largerMagnitude = 0b1011
	begin("extent512", "(x *float64, vectors int) (largest, squares float64)")
	x, largest, squares := arg("x"), zeros(), zeros()
	repeat("vector", arg("vectors"), func() {
		v := load(at(x, 0), 1)[0]
		build.VRANGEPD(operand.U8(largerMagnitude), v, largest, largest)
		build.VMULPD(v, v, v)
		build.VADDPD(v, squares, squares)
		advance(x, vector)
	})
	returnFolded(0, build.VMAXPD, largest)
	returnFolded(1, build.VADDPD, squares)
	end()
}

// quantize emits a routine for codes of the given type and size, which store narrows to.
func quantize(name, code string, bytes int, store func(...operand.Op)) {
	begin(name, "(codes *"+code+", x *float64, vectors int, factor float64) float64")
	codes, x, factor, squares := arg("codes"), arg("x"), broadcast64(address("factor")), zeros()
	repeat("vector", arg("vectors"), func() {
		exact, rounded := build.ZMM(), build.ZMM()
		build.VMULPD(at(x, 0), factor, exact)
		build.VCVTPD2QQ(exact, rounded)
		store(rounded, at(codes, 0))
		build.VCVTQQ2PD(rounded, rounded)
		build.VSUBPD(rounded, exact, exact)
		build.VMULPD(exact, exact, exact)
		build.VADDPD(exact, squares, squares)
		advance(codes, bytes*lanes)
		advance(x, vector)
	})
	returnFolded(0, build.VADDPD, squares)
	end()
}

func unorderedDot() {
	begin("unorderedDot512", "(x, y *float32, vectors int) float64")
	x, y, sum := arg("x"), arg("y"), zeros()
	repeat("vector", arg("vectors"), func() {
		term := widened(at(x, 0))
		build.VMULPD(widened(at(y, 0)), term, term)
		build.VADDPD(term, sum, sum)
		advance(x, 4*lanes)
		advance(y, 4*lanes)
	})
	returnFolded(0, build.VADDPD, sum)
	end()
}

// returnFolded combines the lanes of v into a result.
func returnFolded(result int, combine func(...operand.Op), v reg.VecVirtual) {
	other := build.ZMM()
	build.VEXTRACTF64X4(operand.U8(1), v, other.AsY())
	combine(other.AsY(), v.AsY(), v.AsY())
	build.VEXTRACTF64X2(operand.U8(1), v.AsY(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
	build.VUNPCKHPD(v.AsX(), v.AsX(), other.AsX())
	combine(other.AsX(), v.AsX(), v.AsX())
	build.Store(v.AsX(), build.ReturnIndex(result))
}
