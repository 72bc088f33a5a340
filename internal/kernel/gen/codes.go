package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	group    = 32 // rows in a group
	tileRows = 4  // left rows that meet the right group at once
)

// filterCodes emits the 8-bit filter, for rows of one chunk or of several. Sum
// 2i+h holds left row i of the tile against half h of the right group.
func filterCodes(chunked bool) {
	name := "filterCodes"
	if chunked {
		name = "filterChunkedCodes"
	}
	begin(name, "(masks *uint64, left, right *byte, cuts *int16, groups, steps, chunks, shift int)")
	masks, left, right, cuts := arg("masks"), arg("left"), arg("right"), arg("cuts")
	span := arg("steps")
	build.SHLQ(operand.U8(4), span)
	back := clone(span)
	build.NEGQ(back)

	repeat("group", arg("groups"), func() {
		cut := build.YMM()
		build.VPBROADCASTW(at(cuts, 0), cut)
		tiles := build.GP64()
		build.MOVQ(operand.U32(group/tileRows), tiles)
		repeat("tile", tiles, func() {
			chunk := clone(right)
			sum := func() []reg.VecVirtual { return chunkSums(left, chunk, span, back, chunked) }
			if chunked {
				storeMasks(masks, addChunks(sum), cut)
			} else {
				storeMasks(masks, sum(), cut)
			}
			advance(masks, 4*tileRows)
		})
		advance(cuts, 2)
	})
	end()
}

// chunkSums multiplies one chunk and moves left and right past it. span is the
// chunk's size on the left, and back its negative. Prefetching pays for long rows,
// whose strips outgrow the second-level cache.
func chunkSums(left, right, span, back reg.Register, prefetch bool) []reg.VecVirtual {
	sums := load(at(right, 0), 2)
	for i := 2; i < 2*tileRows; i++ {
		sums = append(sums, build.YMM())
		build.VMOVDQA(sums[i%2], sums[i])
	}
	build.ADDQ(span, left)
	build.LEAQ(indexed(right, span, 4, line), right)
	offset := clone(back)
	build.Label("step")
	if prefetch {
		build.PREFETCHT0(indexed(left, offset, 1, 16*line))
	}
	for step := range 2 {
		columns := load(indexed(right, offset, 4, step*line), 2)
		for i := range tileRows {
			row := build.YMM()
			build.VPBROADCASTD(indexed(left, offset, 1, 4*(step*tileRows+i)), row)
			for h, column := range columns {
				p := build.YMM()
				build.VPMADDUBSW(column, row, p)
				build.VPADDW(p, sums[2*i+h], sums[2*i+h])
			}
		}
	}
	advance(offset, 2*4*tileRows)
	build.JNZ(operand.LabelRef("step"))
	return sums
}

// addChunks totals the shifted sums of every chunk. The totals stay on the
// stack, for lack of registers.
func addChunks(chunkSums func() []reg.VecVirtual) []reg.VecVirtual {
	totals := build.GP64()
	build.LEAQ(build.AllocLocal((2*tileRows+1)*vector).Offset(vector), totals)
	build.ANDQ(operand.I8(-vector), totals)
	blank := zeros(1)
	for i := range 2 * tileRows {
		store(blank, at(totals, i*vector))
	}
	shift := build.XMM()
	build.VMOVQ(address("shift"), shift)
	var sums []reg.VecVirtual
	repeat("chunk", arg("chunks"), func() {
		sums = chunkSums()
		for i, sum := range sums {
			build.VPSRAW(shift, sum, sum)
			build.VPADDW(at(totals, i*vector), sum, sum)
		}
		store(sums, at(totals, 0))
	})
	return sums
}

func storeMasks(masks reg.Register, sums []reg.VecVirtual, cut reg.VecVirtual) {
	for i := range tileRows {
		low, high, bits := sums[2*i], sums[2*i+1], build.GP32()
		build.VPCMPGTW(low, cut, low)
		build.VPCMPGTW(high, cut, high)
		build.VPACKSSWB(high, low, low)
		build.VPMOVMSKB(low, bits)
		build.NOTL(bits)
		build.MOVL(bits, at(masks, 4*i))
	}
}
