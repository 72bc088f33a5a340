package kernel

import (
	"encoding/binary"

	"github.com/geospec/geospec/internal/raw"
)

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
	const bias = 0x80808080
	var ownLeft, ownRight int32
	from, toLeft, toRight := raw.Bytes(codes[:l.Len()]), l.leftOffset(i), headerBytes+i*Step
	const leftStep, rightStep = Step * wideTileRows, Step * Group
	le := binary.LittleEndian
	for ; len(from) >= 3*Step; from, toLeft, toRight = from[3*Step:], toLeft+3*leftStep, toRight+3*rightStep {
		a, b, c := le.Uint32(from), le.Uint32(from[Step:]), le.Uint32(from[2*Step:])
		x, y := (*[2*leftStep + Step]byte)(left[toLeft:]), (*[2*rightStep + Step]byte)(right[toRight:])
		le.PutUint32(x[:], a^bias)
		le.PutUint32(x[leftStep:], b)
		le.PutUint32(x[2*leftStep:], c^bias)
		le.PutUint32(y[:], a)
		le.PutUint32(y[rightStep:], b)
		le.PutUint32(y[2*rightStep:], c)
		v := func(k int) int32 { return int32(int8(from[k])) }
		cross := v(0)*v(4) + v(1)*v(5) + v(2)*v(6) + v(3)*v(7)
		ownLeft, ownRight = ownLeft+cross+128*stepSum(b), ownRight+cross+128*(stepSum(a)+stepSum(c))
	}
	for ; len(from) >= Step; from, toLeft, toRight = from[Step:], toLeft+leftStep, toRight+rightStep {
		c := le.Uint32(from)
		le.PutUint32(left[toLeft:], c^bias)
		le.PutUint32(right[toRight:], c)
		ownRight += 128 * stepSum(c)
	}
	le.PutUint32(left[4*i:], uint32(ownLeft))
	le.PutUint32(right[4*i:], uint32(-ownRight))
}

// stepSum adds the four signed bytes of a word.
func stepSum(word uint32) int32 {
	word ^= 0x80808080
	return int32((word&0x00ff00ff+word>>8&0x00ff00ff)*0x10001>>16) - Step*128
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
