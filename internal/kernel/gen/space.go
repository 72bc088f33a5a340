package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// listChosen is the loop over the listed nodes or leaves of a spatial index. test returns
// a mask of 8 bits for one of them. name turns the numbers of its set bits, at the front
// of a vector, into what is appended to out.
func listChosen(test func(k reg.Register) reg.GPVirtual, name func(k reg.GPVirtual, lanes reg.VecVirtual)) {
	out, table, list, used := arg("out"), arg("setBits"), arg("list"), zero()
	repeat("next", arg("count"), func() {
		k, lanes := build.GP64(), build.YMM()
		build.MOVL(at(list, 0), k.As32())
		mask := test(k)
		build.VPMOVZXBD(indexed(table, mask, 8, 0), lanes)
		name(k, lanes)
		build.VMOVDQU(lanes, indexed(out, used, 4, 0))
		build.POPCNTQ(mask, mask)
		build.ADDQ(mask, used)
		advance(list, 4)
	})
	build.Store(used, build.ReturnIndex(0))
	end()
}

// record returns the address of the k-th record of so many bytes.
func record(base, k, bytes reg.Register) reg.Register {
	address := clone(k)
	build.IMULQ(bytes, address)
	build.ADDQ(base, address)
	return address
}

func nearBoxes() {
	const lessOrEqual = 0x12
	begin("nearBoxes", "(out *uint32, setBits *uint8, list *uint32, count, dim int, level, u *float32, scale, limit float32) int")
	dim, level, u, nodeBytes := arg("dim"), arg("level"), arg("u"), arg("dim")
	build.SHLQ(operand.U8(6), nodeBytes)
	advance(nodeBytes, vector)
	scale, limit, nothing := build.YMM(), build.YMM(), zeros(1)[0]
	build.VBROADCASTSS(address("scale"), scale)
	build.VBROADCASTSS(address("limit"), limit)
	listChosen(func(k reg.Register) reg.GPVirtual {
		node, sum, coordinate, mask := record(level, k, nodeBytes), build.YMM(), clone(u), build.GP64()
		build.VMULPS(at(node, 0), scale, sum)
		repeat("coordinate", clone(dim), func() {
			v, gap := build.YMM(), load(at(node, vector), 1)[0]
			build.VBROADCASTSS(at(coordinate, 0), v)
			build.VSUBPS(v, gap, gap)
			build.VSUBPS(at(node, 2*vector), v, v)
			build.VMAXPS(v, gap, gap)
			build.VMAXPS(nothing, gap, gap)
			addProduct(gap, gap, sum)
			advance(node, 2*vector)
			advance(coordinate, 4)
		})
		build.VCMPPS(operand.U8(lessOrEqual), limit, sum, sum)
		build.VMOVMSKPS(sum, mask.As32())
		return mask
	}, func(k reg.GPVirtual, lanes reg.VecVirtual) {
		first := build.YMM()
		build.VPBROADCASTD(moveToVector(k), first)
		build.VPSLLD(operand.U8(3), first, first)
		build.VPADDD(first, lanes, lanes)
	})
}

func moveToVector(r reg.GPVirtual) reg.VecVirtual {
	v := build.XMM()
	build.VMOVD(r.As32(), v)
	return v
}

func reachingRows() {
	const greaterOrEqual = 0x1d
	begin("reachingRows",
		"(out *uint32, setBits *uint8, list *uint32, count, dim int, rows *float32, names *uint32, x *float64, threshold float64) int")
	dim, rows, names, x, leafBytes := arg("dim"), arg("rows"), arg("names"), arg("x"), arg("dim")
	build.SHLQ(operand.U8(5), leafBytes)
	threshold := broadcast(address("threshold"))
	listChosen(func(k reg.Register) reg.GPVirtual {
		leaf, sums, coordinate := record(rows, k, leafBytes), zeros(2), clone(x)
		repeat("coordinate", clone(dim), func() {
			v := broadcast(at(coordinate, 0))
			for h, sum := range sums {
				wide := build.YMM()
				build.VCVTPS2PD(at(leaf, h*vector/2), wide)
				build.VFMADD231PD(v, wide, sum)
			}
			advance(leaf, vector)
			advance(coordinate, 8)
		})
		masks := []reg.GPVirtual{build.GP64(), build.GP64()}
		for h, sum := range sums {
			build.VCMPPD(operand.U8(greaterOrEqual), threshold, sum, sum)
			build.VMOVMSKPD(sum, masks[h].As32())
		}
		build.SHLQ(operand.U8(4), masks[1])
		build.ORQ(masks[1], masks[0])
		return masks[0]
	}, func(k reg.GPVirtual, lanes reg.VecVirtual) {
		build.SHLQ(operand.U8(5), k)
		build.VPERMD(indexed(names, k, 1, 0), lanes, lanes)
	})
}

// countBelow counts, for each of 32 keys, the values that are smaller.
func countBelow() {
	begin("countBelow", "(counts, keys, values *uint32, count int)")
	keys, counts, values := load(at(arg("keys"), 0), 4), zeros(4), arg("values")
	repeat("value", arg("count"), func() {
		v := broadcastWords(at(values, 0))
		for i, key := range keys {
			below := build.YMM()
			build.VPCMPGTD(v, key, below)
			build.VPSUBD(below, counts[i], counts[i])
		}
		advance(values, 4)
	})
	store(counts, at(arg("counts"), 0))
	end()
}
