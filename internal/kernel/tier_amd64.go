//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// bestRank is the place among the tiers of the fastest that this CPU runs.
//
// Requiring VBMI2 leaves out Skylake and Cascade Lake, whose clocks drop under 512-bit
// instructions.
var bestRank = func() int {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return 0
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VBMI2 && x.HasAVX512VNNI:
		return 2
	default:
		return 1
	}
}()

func useAVX2() bool { return rank() >= 1 }

func useAVX512() bool { return rank() >= 2 }
