package kernel

import "encoding/binary"

//go:generate go run -C gen ./join512 -out ../join_avx512_amd64.s -stubs ../join_avx512_amd64.go -pkg kernel

const (
	// MaxWideCut exceeds the magnitude of any dot product of codes in a [WideLayout].
	MaxWideCut = 1 << 28

	wideTileRows = 8 // left rows that meet the right group at once
	headerBytes  = 4 * Group
)

// WideLayout describes rows of so many steps of codes, at most 2¹³, for a filter that
// sums in 32 bits. Only [MaxCode] bounds them. Every tier can use it, but only one for
// which [WideIsFast] holds does so quickly.
//
// The assembly takes three steps at a time. The first two, a and b, of a left row x and a
// right row y go through Winograd's identity, and the third, c, is multiplied directly:
//
//	⟨xa+128 + yb, xb + ya⟩ = ⟨xa,ya⟩ + ⟨xb,yb⟩ + ⟨xa+128, xb⟩ + ⟨yb+128, ya⟩
//	⟨xc+128, yc⟩           = ⟨xc,yc⟩ + ⟨128, yc⟩
//
// Each is one lane of VPDPBUSD, as the first factors fit an unsigned byte and the second a
// signed one. So three steps take two multiplications and two additions, which fills a core
// that has four vector ports and multiplies on two. Steps left over are multiplied directly.
// The terms in x alone are added to the cut, and those in y alone are taken from the start
// of the sum. A step adds under 2¹⁷ in magnitude to either side, so neither overflows.
type WideLayout struct{ Steps int }

// WideIsFast reports whether the tier in use has assembly for a [WideLayout].
func WideIsFast() bool { return Active() == AVX512 }

// Len returns the number of codes in a row.
func (l WideLayout) Len() int { return l.Steps * Step }

// LeftBytes returns the size of a group packed as a left operand.
func (l WideLayout) LeftBytes() int { return headerBytes + Group*l.Len() }

// RightBytes returns the size of a group packed as a right operand.
func (l WideLayout) RightBytes() int { return l.LeftBytes() }

// Pack stores codes as row i of one group, in both forms. They must respect [MaxCode].
//
// Each form begins with its rows' own terms. The left one is then ordered by tile, step and
// row of the tile, and has the 128s added. The right one is ordered by step and row.
func (l WideLayout) Pack(left, right []byte, i int, codes []int8) {
	var ownLeft, ownRight int32
	toLeft, toRight := left[l.leftOffset(i):], right[headerBytes+i*Step:]
	put := func(step int, v *[Step]int8, bias uint32) {
		word := uint32(byte(v[0])) | uint32(byte(v[1]))<<8 | uint32(byte(v[2]))<<16 | uint32(byte(v[3]))<<24
		binary.LittleEndian.PutUint32(toLeft[step*Step*wideTileRows:], word^bias)
		binary.LittleEndian.PutUint32(toRight[step*Step*Group:], word)
	}
	total := func(v *[Step]int8) int32 { return int32(v[0]) + int32(v[1]) + int32(v[2]) + int32(v[3]) }
	const bias = 0x80808080
	step := 0
	for ; step+3 <= l.Steps; step += 3 {
		three := (*[3 * Step]int8)(codes[step*Step:])
		a, b, c := (*[Step]int8)(three[:]), (*[Step]int8)(three[Step:]), (*[Step]int8)(three[2*Step:])
		cross := int32(a[0])*int32(b[0]) + int32(a[1])*int32(b[1]) + int32(a[2])*int32(b[2]) + int32(a[3])*int32(b[3])
		ownLeft, ownRight = ownLeft+cross+128*total(b), ownRight+cross+128*(total(a)+total(c))
		put(step, a, bias)
		put(step+1, b, 0)
		put(step+2, c, bias)
	}
	for ; step < l.Steps; step++ {
		c := (*[Step]int8)(codes[step*Step:])
		ownRight += 128 * total(c)
		put(step, c, bias)
	}
	binary.LittleEndian.PutUint32(left[4*i:], uint32(ownLeft))
	binary.LittleEndian.PutUint32(right[4*i:], uint32(-ownRight))
}

// leftOffset returns the place of row i's first step in a left group.
func (l WideLayout) leftOffset(i int) int {
	return headerBytes + i/wideTileRows*wideTileRows*l.Len() + i%wideTileRows*Step
}

// Filter meets len(cuts) consecutive left groups with one right group, whose first rows
// make the pair first. It sets a pair's bit in the mask of left group g exactly when the dot
// product of its codes is at least cuts[g], which is at most [MaxWideCut] in magnitude, and
// lists the masks as [Mask.Hits] does. Bits of rows never packed are arbitrary.
func (l WideLayout) Filter(hits []Hit, first Pair, left, right []byte, cuts []int32) int {
	hits, left, right = hits[:len(cuts)*len(Mask{})], left[:len(cuts)*l.LeftBytes()], right[:l.RightBytes()]
	n, done := l.filterVector(hits, first, left, right, cuts)
	if done {
		return n
	}
	for g, cut := range cuts {
		var mask Mask
		for i := range Group {
			for k, dot := range l.rowDots(left[g*l.LeftBytes()+l.leftOffset(i):], right[headerBytes:]) {
				if dot >= cut {
					mask[i/2] |= 1 << (i%2*Group + k)
				}
			}
		}
		n += mask.Hits(hits[n:], first)
		first.A += Group
	}
	return n
}

// rowDots returns the dot products of a left row with the right group. It multiplies directly.
func (l WideLayout) rowDots(row, right []byte) (dots [Group]int32) {
	for step := range l.Steps {
		bias := byte(128)
		if step%3 == 1 && step+1 < l.Steps {
			bias = 0
		}
		x := row[step*Step*wideTileRows:][:Step]
		for at, y := range right[step*Step*Group:][:Step*Group] {
			dots[at/Step] += int32(int8(x[at%Step]-bias)) * int32(int8(y))
		}
	}
	return dots
}
