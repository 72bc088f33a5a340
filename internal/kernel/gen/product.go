package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// entriesPerCall is the count after which a product stops at the end of a run.
	entriesPerCall = 1 << 14

	// lookAhead is the distance in entries at which rows of x are prefetched. A
	// panel of width 8 takes 4 MiB, so most of them come from the last-level cache.
	lookAhead = 32

	// indexAhead is the distance in bytes at which columns are prefetched.
	indexAhead = 512
)

// products emits every kind of sparse product of one width.
func products(width int, avx512 bool) {
	for _, weighted := range []bool{false, true} {
		product(width, weighted, avx512)
		flatProduct(width, weighted, avx512)
	}
}

func routineName(name string, weighted, avx512 bool) string {
	if weighted {
		name += "Weighted"
	}
	if avx512 {
		name += "Z"
	}
	return name
}

// product emits a routine that consumes runs until there are none or it has
// added entriesPerCall entries, and reports how far it came.
func product(width int, weighted, avx512 bool) {
	begin(routineName(fmt.Sprint("product", width), weighted, avx512),
		"(y []float64, x *float64, runs *uint16, runCount int, cols []uint16, weights *float64) (runsDone, entriesDone int)")
	y, x, runs := build.Load(build.Param("y").Base(), build.GP64()), arg("x"), arg("runs")
	beyond := build.Load(build.Param("y").Len(), build.GP64())
	build.LEAQ(indexed(y, beyond, 8, 0), beyond)
	cols := build.Load(build.Param("cols").Base(), build.GP64())
	var weights reg.Register
	if weighted {
		weights = arg("weights")
	}
	run, entry := zero(), zero()

	build.Label("run")
	row, stop := build.GP64(), build.GP64()
	build.MOVWQZX(indexed(runs, run, 4, 0), row)
	build.MOVWQZX(indexed(runs, run, 4, 2), stop)
	build.LEAQ(indexed(entry, stop, 1, 1), stop)
	build.Comment("The rows that follow y are usually the next call's.")
	build.PREFETCHT1(at(beyond, 0))
	advance(beyond, min(line, 16*width))
	build.PREFETCHT0(indexed(cols, entry, 2, indexAhead))
	switch {
	case avx512:
		build.SHLQ(operand.U8(6), row)
		lineRun(indexed(y, row, 1, 0), x, cols, weights, entry, stop)
	case width == 1:
		if !weighted {
			scalarPair(y, x, runs, cols, run, row, entry, stop)
		}
		scalarRun(indexed(y, row, 8, 0), x, cols, weights, entry, stop)
	case width == 8:
		build.SHLQ(operand.U8(6), row)
		wideRun(indexed(y, row, 1, 0), x, cols, weights, entry, stop)
	default:
		narrowRun(width, y, row, x, cols, weights, entry, stop)
	}
	if width == 1 && !weighted {
		build.Label("next")
	}
	build.INCQ(run)
	build.CMPQ(entry, operand.U32(entriesPerCall))
	build.JAE(operand.LabelRef("done"))
	build.CMPQ(run, address("runCount"))
	build.JB(operand.LabelRef("run"))

	build.Label("done")
	build.Store(run, build.Return("runsDone"))
	build.Store(entry, build.Return("entriesDone"))
	end()
}

// eachEntry runs body with the column of every entry below stop.
func eachEntry(cols, entry, stop reg.Register, body func(col reg.Register)) {
	build.Label("entry")
	col := build.GP64()
	build.MOVWQZX(indexed(cols, entry, 2, 0), col)
	body(col)
	build.INCQ(entry)
	build.CMPQ(entry, stop)
	build.JB(operand.LabelRef("entry"))
}

// scalarPair takes a long run and the one after it together, since each addition
// waits for the last of its row. Otherwise it falls through.
func scalarPair(y, x, runs, cols, run, row, entry, stop reg.Register) {
	const long = 32
	single, shared, length := operand.LabelRef("single"), build.GP64(), clone(stop)
	build.SUBQ(entry, length)
	build.CMPQ(length, operand.U8(long))
	build.JB(single)
	build.LEAQ(at(run, 1), shared)
	build.CMPQ(shared, address("runCount"))
	build.JAE(single)
	other := build.GP64()
	build.MOVWQZX(indexed(runs, run, 4, 4), other)
	build.CMPQ(other, row)
	build.JE(single)

	build.INCQ(run)
	build.MOVWQZX(indexed(runs, run, 4, 2), shared)
	build.LEAQ(indexed(entry, shared, 1, 1), shared)
	build.CMPQ(shared, stop)
	build.CMOVQHI(stop, shared)
	later, col := build.GP64(), build.GP64()
	build.LEAQ(indexed(cols, length, 2, 0), later)
	first, second := build.XMM(), build.XMM()
	build.VMOVSD(indexed(y, row, 8, 0), first)
	build.VMOVSD(indexed(y, other, 8, 0), second)
	add := func(from, sum reg.Register) {
		build.MOVWQZX(indexed(from, entry, 2, 0), col)
		build.VADDSD(indexed(x, col, 8, 0), sum, sum)
	}
	until := func(label string, end reg.Register, body func()) {
		build.CMPQ(entry, end)
		build.JAE(operand.LabelRef(label + "Done"))
		build.Label(label)
		body()
		build.INCQ(entry)
		build.CMPQ(entry, end)
		build.JB(operand.LabelRef(label))
		build.Label(label + "Done")
	}
	for ahead := indexAhead + line; ahead < 2*indexAhead+line; ahead += line {
		build.PREFETCHT0(indexed(cols, entry, 2, ahead))
	}
	until("both", shared, func() {
		add(cols, first)
		add(later, second)
	})
	until("first", stop, func() { add(cols, first) })
	build.LEAQ(indexed(shared, length, 1, 0), entry)
	build.MOVWQZX(indexed(runs, run, 4, 2), col)
	build.LEAQ(indexed(stop, col, 1, 1), stop)
	until("second", stop, func() { add(cols, second) })
	build.VMOVSD(first, indexed(y, row, 8, 0))
	build.VMOVSD(second, indexed(y, other, 8, 0))
	build.JMP(operand.LabelRef("next"))
	build.Label("single")
}

func scalarRun(row operand.Mem, x, cols, weights, entry, stop reg.Register) {
	sum := build.XMM()
	build.VMOVSD(row, sum)
	eachEntry(cols, entry, stop, func(col reg.Register) {
		if weights == nil {
			build.VADDSD(indexed(x, col, 8, 0), sum, sum)
			return
		}
		w := build.XMM()
		build.VMOVSD(indexed(weights, entry, 8, 0), w)
		build.VFMADD231SD(indexed(x, col, 8, 0), w, sum)
	})
	build.VMOVSD(sum, row)
}

// narrowRun keeps a row of width 2 or 4 in one register.
func narrowRun(width int, y, row, x, cols, weights, entry, stop reg.Register) {
	register, spread, shift := build.XMM, build.VMOVDDUP, operand.U8(width/2)
	if width == 4 {
		register, spread = build.YMM, build.VBROADCASTSD
	}
	sum, ahead := register(), lookingAhead(cols, stop)
	build.SHLQ(shift, row)
	build.VMOVUPS(indexed(y, row, 8, 0), sum)
	eachEntry(cols, entry, stop, func(col reg.Register) {
		later := build.GP64()
		build.MOVWQZX(indexed(ahead, entry, 2, 0), later)
		build.SHLQ(shift, later)
		build.PREFETCHT0(indexed(x, later, 8, 0))
		build.SHLQ(shift, col)
		if weights == nil {
			build.VADDPD(indexed(x, col, 8, 0), sum, sum)
			return
		}
		w := register()
		spread(indexed(weights, entry, 8, 0), w)
		build.VFMADD231PD(indexed(x, col, 8, 0), w, sum)
	})
	build.VMOVUPS(sum, indexed(y, row, 8, 0))
}

func prefetchLines() {
	begin("prefetchLines", "(first *uint16, count int)")
	first := arg("first")
	repeat("line", arg("count"), func() {
		build.PREFETCHT1(at(first, 0))
		advance(first, line)
	})
	end()
}

// lookingAhead returns cols moved on by lookAhead, if that keeps the run inside it.
func lookingAhead(cols, stop reg.Register) reg.Register {
	build.Comment("Look ahead only while that stays inside cols.")
	ahead, reach := build.GP64(), build.GP64()
	build.LEAQ(at(cols, 2*lookAhead), ahead)
	build.LEAQ(at(stop, lookAhead), reach)
	build.CMPQ(reach, build.Load(build.Param("cols").Len(), build.GP64()))
	build.CMOVQHI(cols, ahead)
	return ahead
}

func wideRun(row operand.Mem, x, cols, weights, entry, stop reg.Register) {
	ahead := lookingAhead(cols, stop)
	sums := load(row, 2)
	eachEntry(cols, entry, stop, func(col reg.Register) {
		later := build.GP64()
		build.MOVWQZX(indexed(ahead, entry, 2, 0), later)
		build.SHLQ(operand.U8(6), later)
		build.PREFETCHT0(indexed(x, later, 1, 0))
		build.SHLQ(operand.U8(6), col)
		if weights == nil {
			for h, sum := range sums {
				build.VADDPD(indexed(x, col, 1, h*vector), sum, sum)
			}
			return
		}
		w := broadcast(indexed(weights, entry, 8, 0))
		for h, sum := range sums {
			build.VFMADD231PD(indexed(x, col, 1, h*vector), w, sum)
		}
	})
	store(sums, row)
}

// lineRun keeps a row of width 8 in one AVX-512 register.
func lineRun(row operand.Mem, x, cols, weights, entry, stop reg.Register) {
	ahead := lookingAhead(cols, stop)
	sum := loadLines(row, 1)[0]
	eachEntry(cols, entry, stop, func(col reg.Register) {
		later := build.GP64()
		build.MOVWQZX(indexed(ahead, entry, 2, 0), later)
		build.SHLQ(operand.U8(6), later)
		build.PREFETCHT0(indexed(x, later, 1, 0))
		build.SHLQ(operand.U8(6), col)
		if weights == nil {
			build.VADDPD(indexed(x, col, 1, 0), sum, sum)
			return
		}
		w := build.ZMM()
		build.VBROADCASTSD(indexed(weights, entry, 8, 0), w)
		build.VFMADD231PD(indexed(x, col, 1, 0), w, sum)
	})
	build.VMOVUPD(sum, row)
}
