package kernel

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// Width is the largest number of columns in a dense operand. A row of that
// width fills one cache line.
const Width = 8

// Tier names a set of kernels written for one instruction set.
type Tier string

// The tiers, slowest first. Each takes the kernels that it lacks from the one before.
const (
	Generic Tier = "generic" // plain Go
	AVX2    Tier = "avx2"    // x86-64 with AVX2 and FMA
	AVX512  Tier = "avx512"  // and with AVX-512 F, BW, DQ, VL, VBMI2 and VNNI
)

var tiers = [...]Tier{Generic, AVX2, AVX512}

// forgone counts the available tiers above the one in use.
var forgone atomic.Int32

func rank() int { return bestRank - int(forgone.Load()) }

// Available returns the tiers that this build can run on this CPU, slowest first.
func Available() []Tier { return slices.Clone(tiers[:bestRank+1]) }

// Active returns the tier in use: the fastest available, unless [Use] chose another.
func Active() Tier { return tiers[rank()] }

// Use selects the tier for the whole process. It may be called while kernels run.
func Use(t Tier) error {
	var names []string
	for _, tier := range Available() {
		names = append(names, string(tier))
	}
	choices := strings.Join(names, " or ")
	switch chosen := slices.Index(tiers[:], t); {
	case chosen < 0:
		return fmt.Errorf("unknown kernel tier %q: use %s", t, choices)
	case chosen > bestRank:
		return fmt.Errorf("kernel tier %q is not available on this CPU or in this build: use %s", t, choices)
	default:
		forgone.Store(int32(bestRank - chosen))
		return nil
	}
}
