package kernel

import (
	"fmt"
	"sync/atomic"
)

// Width is the largest number of columns in a dense operand. A row of that
// width fills one cache line.
const Width = 8

// Tier names a set of kernels written for one instruction set.
type Tier string

// The tiers, slowest first.
const (
	Generic Tier = "generic" // plain Go
	AVX2    Tier = "avx2"    // x86-64 with AVX2 and FMA
)

// forceGeneric is false at start, which selects the best available tier.
var forceGeneric atomic.Bool

func useAVX2() bool { return hasAVX2 && !forceGeneric.Load() }

// Available returns the tiers that this build can run on this CPU, slowest first.
func Available() []Tier {
	if hasAVX2 {
		return []Tier{Generic, AVX2}
	}
	return []Tier{Generic}
}

// Active returns the tier in use: the fastest available, unless [Use] chose another.
func Active() Tier {
	if useAVX2() {
		return AVX2
	}
	return Generic
}

// Use selects the tier for the whole process. It may be called while kernels run.
func Use(t Tier) error {
	choices := string(Generic)
	if hasAVX2 {
		choices += " or " + string(AVX2)
	}
	switch {
	case t != Generic && t != AVX2:
		return fmt.Errorf("unknown kernel tier %q: use %s", t, choices)
	case t == AVX2 && !hasAVX2:
		return fmt.Errorf("kernel tier %q is not available on this CPU or in this build: use %s", t, choices)
	}
	forceGeneric.Store(t == Generic)
	return nil
}
