package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	group      = 32 // rows in a group
	tileRows   = 8  // left rows that meet the right group at once
	mostGroups = 16 // in one call
	step       = 4  // bytes of a row in one lane
	maskBytes  = group * group / 8
)

// tile holds the sums of each left row against either half of the right group.
type tile [tileRows][2]reg.VecVirtual

// filterWideCodes emits the 8-bit filter with 32-bit sums. It writes every mask before it
// reads any, as a load cannot be served from many narrow stores that are still pending.
// Each tile prefetches ahead lines of the next right group, which is next bytes on.
func filterWideCodes() {
	begin("filterWideCodes", "(hits *uint64, first int, left, right *byte, cuts *int32, groups, triples, singles, next, ahead int) int")
	left, cuts := arg("left"), arg("cuts")
	masks, rowCuts := scratch(mostGroups*maskBytes), scratch(4*group)
	starts := load(at(arg("right"), 0), 2)
	later := arg("right")
	build.ADDQ(address("next"), later)
	repeat("group", arg("groups"), func() {
		cut := broadcast32(at(cuts, 0))
		for h, excess := range load(at(left, 0), 2) {
			build.VPADDD(cut, excess, excess)
			build.VMOVDQA64(excess, at(rowCuts, h*vector))
		}
		advance(left, 4*group)
		repeat("tile", constant(group/tileRows), func() {
			repeatAny("ahead", arg("ahead"), func() {
				build.PREFETCHT1(at(later, 0))
				advance(later, vector)
			})
			for i, halves := range tileSums(left, starts) {
				const notLess = 5
				cut := broadcast32(at(rowCuts, 4*i))
				for h, sum := range halves {
					reached := build.K()
					build.VPCMPD(operand.U8(notLess), cut, sum, reached)
					build.KMOVW(reached, at(masks, 4*i+2*h))
				}
			}
			advance(rowCuts, 4*tileRows)
			advance(masks, 4*tileRows)
		})
		advance(rowCuts, -4*group)
		advance(cuts, 4)
	})
	listHits(masks)
	end()
}

// tileSums multiplies a tile with the right group, and moves left past it.
func tileSums(left reg.Register, starts []reg.VecVirtual) (sums tile) {
	for i := range sums {
		for h, start := range starts {
			sums[i][h] = build.ZMM()
			build.VMOVDQA64(start, sums[i][h])
		}
	}
	right := arg("right")
	advance(right, 4*group)
	direct := func(i int, row operand.Mem, columns []reg.VecVirtual) {
		x := broadcast32(row.Offset(step * i))
		for h, y := range columns {
			build.VPDPBUSD(y, x, sums[i][h])
		}
	}
	repeatAny("triple", arg("triples"), func() {
		columns := load(at(right, 0), 6)
		for i := range tileRows {
			a, b := broadcast32(at(left, step*i)), broadcast32(at(left, step*(tileRows+i)))
			for h, sum := range sums[i] {
				unsigned, signed := build.ZMM(), build.ZMM()
				build.VPADDB(a, columns[2+h], unsigned)
				build.VPADDB(b, columns[h], signed)
				build.VPDPBUSD(signed, unsigned, sum)
			}
			// The sums of a distant row are not waiting on a multiplication.
			direct((i+tileRows/2)%tileRows, at(left, 2*step*tileRows), columns[4:])
		}
		advance(left, 3*step*tileRows)
		advance(right, 3*step*group)
	})
	repeatAny("single", arg("singles"), func() {
		columns := load(at(right, 0), 2)
		for i := range tileRows {
			direct(i, at(left, 0), columns)
		}
		advance(left, step*tileRows)
		advance(right, step*group)
	})
	return sums
}

// listHits lists the words that are not zero in the masks, which end at the given address.
// Each vector of words is written whole, which the room for all the hits allows.
func listHits(masks reg.Register) {
	hits, vectors, bytes := arg("hits"), arg("groups"), arg("groups")
	build.ADDQ(vectors, vectors)
	build.IMUL3Q(operand.U32(maskBytes), bytes, bytes)
	build.SUBQ(bytes, masks)
	firsts, stride := table("wordRows", 0, 2, 4, 6, 8, 10, 12, 14), broadcast64(constant(group/2))
	build.VPADDQ(broadcast64(address("first")), firsts, firsts)
	orders := []reg.VecVirtual{table("lowHits", 0, 8, 1, 9, 2, 10, 3, 11), table("highHits", 4, 12, 5, 13, 6, 14, 7, 15)}
	repeat("words", vectors, func() {
		words, pairs, some, count := load(at(masks, 0), 1)[0], build.ZMM(), build.K(), build.GP64()
		build.VPTESTMQ(words, words, some)
		build.VPCOMPRESSQ_Z(words, some, words)
		build.VPCOMPRESSQ_Z(firsts, some, pairs)
		for h, order := range orders {
			four := build.ZMM()
			build.VMOVDQA64(order, four)
			build.VPERMI2Q(pairs, words, four)
			build.VMOVDQU64(four, at(hits, h*vector))
		}
		build.KMOVB(some, count.As32())
		build.POPCNTL(count.As32(), count.As32())
		build.SHLQ(operand.U8(4), count)
		build.ADDQ(count, hits)
		build.VPADDQ(stride, firsts, firsts)
		advance(masks, vector)
	})
	build.SUBQ(address("hits"), hits)
	build.SHRQ(operand.U8(4), hits)
	build.Store(hits, build.ReturnIndex(0))
}
