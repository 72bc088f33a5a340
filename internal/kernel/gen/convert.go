package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// conversions emits the routines that take rows between float32, float64 and codes. All
// but hadamard take eight values a round.
func conversions() {
	widen()
	narrow()
	hadamard()
	extent()
	quantize("quantizeBytes", "int8", 1)
	quantize("quantizeWords", "int16", 2)
	unorderedDot()
}

// widened reads eight float32 values.
func widened(from reg.Register) []reg.VecVirtual {
	halves := []reg.VecVirtual{build.YMM(), build.YMM()}
	for h, half := range halves {
		build.VCVTPS2PD(at(from, h*vector/2), half)
	}
	advance(from, vector)
	return halves
}

func widen() {
	begin("widen", "(dst *float64, src *float32, rounds int)")
	dst, src := arg("dst"), arg("src")
	repeat("round", arg("rounds"), func() {
		store(widened(src), at(dst, 0))
		advance(dst, line)
	})
	end()
}

func narrow() {
	begin("narrow", "(dst *float32, src *float64, rounds int, factor float64)")
	dst, src, factor := arg("dst"), arg("src"), broadcast(address("factor"))
	repeat("round", arg("rounds"), func() {
		for h, v := range load(at(src, 0), 2) {
			build.VMULPD(factor, v, v)
			build.VCVTPD2PSY(v, v.AsX())
			build.VMOVUPS(v.AsX(), at(dst, h*vector/2))
		}
		advance(dst, vector)
		advance(src, line)
	})
	end()
}

// hadamard takes four values of each quarter at a time, as quarters are often that short.
func hadamard() {
	begin("hadamard", "(x *float64, quarterBytes, rounds int, half float64)")
	x, quarter, third, half := arg("x"), arg("quarterBytes"), build.GP64(), broadcast(address("half"))
	build.LEAQ(operand.Mem{Base: quarter, Index: quarter, Scale: 2}, third)
	places := []operand.Mem{{Base: x}, {Base: x, Index: quarter, Scale: 1}, {Base: x, Index: quarter, Scale: 2}, {Base: x, Index: third, Scale: 1}}
	butterfly := func(a, b reg.Register) (sum, difference reg.Register) {
		sum, difference = build.YMM(), build.YMM()
		build.VADDPD(b, a, sum)
		build.VSUBPD(b, a, difference)
		return sum, difference
	}
	repeat("round", arg("rounds"), func() {
		var v [4]reg.Register
		for i, place := range places {
			v[i] = build.YMM()
			build.VMOVUPD(place, v[i])
		}
		p, q := butterfly(v[0], v[1])
		r, s := butterfly(v[2], v[3])
		v[0], v[2] = butterfly(p, r)
		v[1], v[3] = butterfly(q, s)
		for i, place := range places {
			build.VMULPD(half, v[i], v[i])
			build.VMOVUPD(v[i], place)
		}
		advance(x, vector)
	})
	end()
}

func extent() {
	begin("extent", "(x *float64, rounds int) (largest, squares float64)")
	x, largest, squares, magnitude := arg("x"), zeros(2), zeros(2), zeros(1)[0]
	build.VPCMPEQD(magnitude, magnitude, magnitude)
	build.VPSRLQ(operand.U8(1), magnitude, magnitude)
	repeat("round", arg("rounds"), func() {
		for h, v := range load(at(x, 0), 2) {
			build.VFMADD231PD(v, v, squares[h])
			build.VANDPD(magnitude, v, v)
			build.VMAXPD(v, largest[h], largest[h])
		}
		advance(x, line)
	})
	returnFolded(0, build.VMAXPD, largest)
	returnFolded(1, build.VADDPD, squares)
	end()
}

// quantize emits a routine for codes of the given type and size.
func quantize(name, code string, bytes int) {
	begin(name, "(codes *"+code+", x *float64, rounds int, factor float64) float64")
	codes, x, factor, squares := arg("codes"), arg("x"), broadcast(address("factor")), zeros(2)
	repeat("round", arg("rounds"), func() {
		whole := []reg.VecVirtual{build.XMM(), build.XMM()}
		for h, exact := range load(at(x, 0), 2) {
			rounded := build.YMM()
			build.VMULPD(factor, exact, exact)
			build.VCVTPD2DQY(exact, whole[h])
			build.VCVTDQ2PD(whole[h], rounded)
			build.VSUBPD(rounded, exact, exact)
			build.VFMADD231PD(exact, exact, squares[h])
		}
		packed := whole[0]
		if build.VPACKSSDW(whole[1], packed, packed); bytes == 2 {
			build.VMOVUPS(packed, at(codes, 0))
		} else {
			build.VPACKSSWB(packed, packed, packed)
			build.VMOVQ(packed, at(codes, 0))
		}
		advance(codes, 8*bytes)
		advance(x, line)
	})
	returnFolded(0, build.VADDPD, squares)
	end()
}

func unorderedDot() {
	begin("unorderedDot", "(x, y *float32, rounds int) float64")
	x, y, sums := arg("x"), arg("y"), zeros(2)
	repeat("round", arg("rounds"), func() {
		left, right := widened(x), widened(y)
		for h, sum := range sums {
			build.VFMADD231PD(left[h], right[h], sum)
		}
	})
	returnFolded(0, build.VADDPD, sums)
	end()
}

// returnFolded combines the lanes of two vectors into a result.
func returnFolded(result int, combine func(...operand.Op), halves []reg.VecVirtual) {
	v, other := halves[0], build.XMM()
	combine(halves[1], v, v)
	build.VEXTRACTF128(operand.U8(1), v, other)
	combine(other, v.AsX(), v.AsX())
	build.VUNPCKHPD(v.AsX(), v.AsX(), other)
	combine(other, v.AsX(), v.AsX())
	build.Store(v.AsX(), build.ReturnIndex(result))
}
