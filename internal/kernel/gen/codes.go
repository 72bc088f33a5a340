package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	group    = 32 // rows in a group
	tileRows = 4  // left rows that meet the right group at once
	hitBytes = 16
)

// filterCodes emits the 8-bit filter, for rows of one chunk or of several, and for hits
// that are rare or not. Sum 2i+h holds left row i of the tile against half h of the
// right group.
func filterCodes(name string, chunked, rare bool) {
	begin(name, "(hits *uint64, first int, left, right *byte, cuts *int16, groups, steps, chunks, shift int) int")
	left, cuts, span := arg("left"), arg("cuts"), arg("steps")
	list := hitList{hits: arg("hits"), used: zero(), first: arg("first")}
	build.SHLQ(operand.U8(5), span)
	back := clone(span)
	build.NEGQ(back)

	repeat("group", arg("groups"), func() {
		right, after := arg("right"), build.GP64()
		findEnd := func() { build.LEAQ(indexed(right, span, 4, line), after) }
		sums := func() []reg.VecVirtual { return chunkSums(left, right, after, span, back) }
		if chunked {
			totals := addChunks(func(each func(sums func() []reg.VecVirtual)) {
				findEnd()
				each(sums)
				build.MOVQ(after, right)
			})
			sums = func() []reg.VecVirtual {
				defer advance(totals, 2*tileRows*vector)
				return load(at(totals, 0), 2*tileRows)
			}
		} else {
			findEnd()
		}
		eachTile("tile", func() { list.add(sums(), at(cuts, 0), rare) })
		advance(cuts, 2)
	})
	build.SHRQ(operand.U8(1), list.used)
	build.Store(list.used, build.ReturnIndex(0))
	end()
}

func eachTile(label string, body func()) {
	tiles := build.GP64()
	build.MOVQ(operand.U32(group/tileRows), tiles)
	repeat(label, tiles, body)
}

// chunkSums multiplies one chunk of a tile and moves left past it. The right chunk
// lies from right to end. span is the size of the tile's steps, and back its
// negative.
func chunkSums(left, right, end, span, back reg.Register) []reg.VecVirtual {
	var sums []reg.VecVirtual
	starts := load(at(right, 0), 2)
	for i := range tileRows {
		row := broadcastWords(at(left, 4*i))
		for _, start := range starts {
			sum := build.YMM()
			build.VPADDW(start, row, sum)
			sums = append(sums, sum)
		}
	}
	build.LEAQ(indexed(left, span, 1, 4*tileRows), left)
	offset := clone(back)
	build.Label("step")
	columns := load(indexed(end, offset, 4, 0), 4)
	for i := range tileRows {
		u, s := broadcastWords(indexed(left, offset, 1, 8*i)), broadcastWords(indexed(left, offset, 1, 8*i+4))
		u0, s0 := build.YMM(), build.YMM()
		build.VPADDB(columns[0], u, u0)
		build.VPADDB(columns[2], s, s0)
		build.VPADDB(columns[1], u, u)
		build.VPADDB(columns[3], s, s)
		build.VPMADDUBSW(s0, u0, u0)
		build.VPMADDUBSW(s, u, u)
		build.VPADDW(u0, sums[2*i], sums[2*i])
		build.VPADDW(u, sums[2*i+1], sums[2*i+1])
	}
	advance(offset, 8*tileRows)
	build.JNZ(operand.LabelRef("step"))
	return sums
}

// broadcastWords reads 32 bits into every lane.
func broadcastWords(from operand.Mem) reg.VecVirtual {
	r := build.YMM()
	build.VPBROADCASTD(from, r)
	return r
}

// addChunks totals the shifted sums of every chunk for a whole left group, and returns
// their address. All tiles meet a right chunk while it is in the first-level cache.
func addChunks(chunk func(each func(sums func() []reg.VecVirtual))) reg.Register {
	const tileBytes = 2 * tileRows * vector
	totals := build.GP64()
	build.LEAQ(build.AllocLocal(group/tileRows*tileBytes+vector).Offset(vector), totals)
	build.ANDQ(operand.I8(-vector), totals)
	eachTotal := func(label string, body func()) {
		eachTile(label, func() {
			body()
			advance(totals, tileBytes)
		})
		advance(totals, -group/tileRows*tileBytes)
	}
	eachTotal("clear", func() { store(zeros(2*tileRows), at(totals, 0)) })
	repeat("chunk", arg("chunks"), func() {
		chunk(func(chunkSums func() []reg.VecVirtual) {
			eachTotal("part", func() {
				sums, shift := chunkSums(), build.XMM()
				build.VMOVQ(address("shift"), shift)
				for i, sum := range sums {
					build.VPSRAW(shift, sum, sum)
					build.VPADDW(at(totals, i*vector), sum, sum)
				}
				store(sums, at(totals, 0))
			})
		})
	})
	return totals
}

// hitList is the filter's output. used counts its 64-bit words, and first is the
// next tile's first pair, whose low half is the left row.
type hitList struct {
	hits, first reg.Register
	used        reg.GPVirtual
}

// add lists a tile's two words. Each is written, and kept if it is not zero. Where
// hits are rare, a branch that skips all this is seldom mispredicted.
func (l hitList) add(sums []reg.VecVirtual, cutWord operand.Mem, rare bool) {
	cut := build.YMM()
	build.VPBROADCASTW(cutWord, cut)
	if rare {
		largest, bits := build.YMM(), build.GP32()
		build.VPMAXSW(sums[0], sums[1], largest)
		for _, sum := range sums[2:] {
			build.VPMAXSW(sum, largest, largest)
		}
		build.VPCMPGTW(largest, cut, largest)
		build.VPMOVMSKB(largest, bits)
		build.INCL(bits)
		build.JZ(operand.LabelRef("listed"))
	}
	below := func(i int) reg.GPVirtual {
		low, high, bits := sums[2*i], sums[2*i+1], build.GP64()
		build.VPCMPGTW(low, cut, low)
		build.VPCMPGTW(high, cut, high)
		build.VPACKSSWB(high, low, low)
		build.VPMOVMSKB(low, bits.As32())
		return bits
	}
	for i := 0; i < tileRows; i += 2 {
		word, upper, next := below(i), below(i+1), build.GP64()
		build.SHLQ(operand.U8(group), upper)
		build.ORQ(upper, word)
		build.XORQ(operand.I8(-1), word)
		build.MOVQ(word, indexed(l.hits, l.used, 8, 0))
		build.LEAQ(at(l.first, i), next)
		build.MOVQ(next, indexed(l.hits, l.used, 8, 8))
		build.LEAQ(at(l.used, hitBytes/8), next)
		build.CMOVQNE(next, l.used)
	}
	if rare {
		build.Label("listed")
	}
	advance(l.first, tileRows)
}
