package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowOps is the instructions for a row of some width, which fills so many registers.
type rowOps struct {
	count                 int
	register              func() reg.VecVirtual
	add, fuse, move, load func(...operand.Op) // load reads a weight into every lane
}

func rowOpsFor(width int) rowOps {
	if width == 1 {
		return rowOps{1, build.XMM, build.VADDSD, build.VFMADD231SD, build.VMOVSD, build.VMOVSD}
	}
	return rowOps{width / 4, build.YMM, build.VADDPD, build.VFMADD231PD, build.VMOVUPD, build.VBROADCASTSD}
}

// flatProduct emits a routine that adds four entries a round. It prefetches x for the entry
// that comes ahead places later, and y for the one half as far, at the widths where that
// measured faster. The entries are read once, and are kept from displacing x in
// the last-level cache.
func flatProduct(s sparse) {
	width, weighted := s.width, s.weighted
	const round, entryBytes = 4, 4
	s.begin("flat", "(y *float64, x *%s, entries *uint16, rounds, ahead int, weights *float64)")
	y, x, entries, ahead := arg("y"), arg("x"), arg("entries"), arg("ahead")
	var weights reg.Register
	if weighted {
		weights = arg("weights")
	}
	halfway := clone(ahead)
	build.SHRQ(operand.U8(1), halfway)
	// rowAt reads a row's number, and returns its place in a block.
	rowAt := func(block reg.Register, number operand.Mem) operand.Mem {
		r := build.GP64()
		build.MOVWQZX(number, r)
		return sparse{width: width, whole: s.whole && block == x}.rowOf(block, r)
	}
	ops := rowOpsFor(width)
	repeat("round", arg("rounds"), func() {
		build.PREFETCHNTA(at(entries, streamAhead))
		for i := range round {
			row, col := i*entryBytes, i*entryBytes+2
			if width > 1 || i%2 == 0 { // neighbouring entries share a line of a column
				build.PREFETCHT0(rowAt(x, indexed(entries, ahead, entryBytes, col)))
			}
			if width > 1 {
				build.PREFETCHT0(rowAt(y, indexed(entries, halfway, entryBytes, row)))
			}
			to, from, weight := rowAt(y, at(entries, row)), rowAt(x, at(entries, col)), ops.register()
			if weighted {
				ops.load(at(weights, 8*i), weight)
			}
			for h := range ops.count {
				sum := ops.register()
				ops.move(to.Offset(h*vector), sum)
				if terms := s.terms(from, h, ops.register); weighted {
					ops.fuse(terms, weight, sum)
				} else {
					ops.add(terms, sum, sum)
				}
				ops.move(sum, to.Offset(h*vector))
			}
		}
		if advance(entries, round*entryBytes); weighted {
			advance(weights, round*8)
		}
	})
	end()
}
