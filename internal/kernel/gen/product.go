package main

import (
	"fmt"
	"math/bits"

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

// sparse is one kind of sparse product.
type sparse struct {
	width                   int
	weighted, whole, avx512 bool // whole is for an operand of int32
}

// products emits every kind of sparse product of one width.
func products(width int, avx512 bool) {
	for _, whole := range []bool{false, true} {
		for _, weighted := range []bool{false, true} {
			if s := (sparse{width, weighted, whole, avx512}); width == 8 || !whole {
				if product(s); !avx512 {
					flatProduct(s)
				}
			}
		}
	}
}

// begin starts a routine whose arguments have the operand's type in place of %s.
func (s sparse) begin(name, signature string) {
	name, term := fmt.Sprint(name, s.width), "float64"
	if s.whole {
		name, term = name+"Whole", "int32"
	}
	if s.weighted {
		name += "Weighted"
	}
	if s.avx512 {
		name += "Z"
	}
	begin(name, fmt.Sprintf(signature, term))
}

// termBytes returns the size of one of the operand's values.
func (s sparse) termBytes() int {
	if s.whole {
		return 4
	}
	return 8
}

// rowOf turns the number of one of the operand's rows into its place.
func (s sparse) rowOf(x, number reg.Register) operand.Mem {
	if s.width > 1 {
		build.SHLQ(operand.U8(bits.TrailingZeros(uint(s.width))), number)
	}
	return indexed(x, number, uint8(s.termBytes()), 0)
}

// terms returns part h of a row of the operand, as float64 values that fill a register.
func (s sparse) terms(row operand.Mem, h int, register func() reg.VecVirtual) operand.Op {
	if row = row.Offset(h * 4 * s.termBytes()); !s.whole {
		return row
	}
	values := register()
	build.VCVTDQ2PD(row, values)
	return values
}

// product emits a routine that consumes runs until there are none or it has
// added entriesPerCall entries, and reports how far it came.
func product(s sparse) {
	width, weighted := s.width, s.weighted
	s.begin("product", "(y []float64, x *%s, runs *uint16, runCount int, cols []uint16, weights *float64) (runsDone, entriesDone int)")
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
	if width == 1 {
		if !weighted {
			scalarGroup(y, x, runs, cols, run, entry)
		}
		scalarRun(indexed(y, row, 8, 0), x, cols, weights, entry, stop)
	} else {
		build.SHLQ(operand.U8(bits.TrailingZeros(uint(width))), row)
		s.vectorRun(indexed(y, row, 8, 0), x, cols, weights, entry, stop)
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

// scalarGroup takes a long run and the three after it together, if their rows differ,
// since each addition waits for the last of its row. Otherwise it falls through.
func scalarGroup(y, x, runs, cols, run, entry reg.Register) {
	const group, long = 4, 16
	single := operand.LabelRef("single")
	field := func(k, offset int) reg.Register {
		r := build.GP64()
		build.MOVWQZX(indexed(runs, run, 4, 4*k+offset), r)
		return r
	}
	row, last := func(k int) reg.Register { return field(k, 0) }, func(k int) reg.Register { return field(k, 2) }
	shared, after := last(0), build.GP64()
	build.CMPQ(shared, operand.U8(long-1))
	build.JB(single)
	build.LEAQ(at(run, group), after)
	build.CMPQ(after, address("runCount"))
	build.JA(single)
	for k := 1; k < group; k++ {
		own := row(k)
		for other := range k {
			build.CMPQ(own, row(other))
			build.JE(single)
		}
		length := last(k)
		build.CMPQ(length, shared)
		build.CMOVQCS(length, shared)
	}

	build.Comment("Each pointer is to the end of what the runs share, and the index rises to 0.")
	var from, sums [group]reg.Register
	build.INCQ(shared)
	for k := range group {
		from[k], sums[k] = build.GP64(), build.XMM()
		if k == 0 {
			build.LEAQ(indexed(cols, entry, 2, 0), from[k])
			build.LEAQ(indexed(from[k], shared, 2, 0), from[k])
		} else {
			build.LEAQ(indexed(from[k-1], last(k-1), 2, 2), from[k])
		}
		build.VMOVSD(indexed(y, row(k), 8, 0), sums[k])
	}
	add := func(entry operand.Mem, sum reg.Register) {
		col := build.GP64()
		build.MOVWQZX(entry, col)
		build.VADDSD(indexed(x, col, 8, 0), sum, sum)
	}
	build.NEGQ(shared)
	build.Label("together")
	build.PREFETCHT0(indexed(from[group-1], shared, 2*group, 4*indexAhead))
	for k, sum := range sums {
		add(indexed(from[k], shared, 2, 0), sum)
	}
	build.INCQ(shared)
	build.JNZ(operand.LabelRef("together"))

	for k, sum := range sums {
		rest, test, stop := fmt.Sprint("rest", k), fmt.Sprint("test", k), build.GP64()
		build.LEAQ(indexed(entry, last(k), 1, 1), entry)
		build.LEAQ(indexed(cols, entry, 2, 0), stop)
		build.JMP(operand.LabelRef(test))
		build.Label(rest)
		add(at(from[k], 0), sum)
		advance(from[k], 2)
		build.Label(test)
		build.CMPQ(from[k], stop)
		build.JB(operand.LabelRef(rest))
		build.VMOVSD(sum, indexed(y, row(k), 8, 0))
	}
	advance(run, group-1)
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

// vectorRun keeps a row of the result in registers.
func (s sparse) vectorRun(row operand.Mem, x, cols, weights, entry, stop reg.Register) {
	ahead, register, sums := lookingAhead(cols, stop), build.YMM, make([]reg.VecVirtual, s.width/4)
	if s.avx512 {
		register, sums = build.ZMM, sums[:1]
	}
	for h := range sums {
		sums[h] = register()
		build.VMOVUPD(row.Offset(h*vector), sums[h])
	}
	eachEntry(cols, entry, stop, func(col reg.Register) {
		later, weight := build.GP64(), register()
		build.MOVWQZX(indexed(ahead, entry, 2, 0), later)
		build.PREFETCHT0(s.rowOf(x, later))
		from := s.rowOf(x, col)
		if s.weighted {
			build.VBROADCASTSD(indexed(weights, entry, 8, 0), weight)
		}
		for h, sum := range sums {
			if terms := s.terms(from, h, register); s.weighted {
				build.VFMADD231PD(terms, weight, sum)
			} else {
				build.VADDPD(terms, sum, sum)
			}
		}
	})
	for h, sum := range sums {
		build.VMOVUPD(sum, row.Offset(h*vector))
	}
}
