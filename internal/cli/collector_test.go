package cli

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheHeapStaysInsideItsContainer(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for _, c := range []struct {
		given     int64 // as GOMEMLIMIT
		container memlimit.Provider
		want      uint64
	}{
		{math.MaxInt64, none, math.MaxInt64},
		{3e9, none, 3e9},
		{math.MaxInt64, memlimit.Limit(4e9), 3.6e9},
		{4e9, memlimit.Limit(4e9), 3.6e9},
		{2e9, memlimit.Limit(4e9), 2e9},
	} {
		debug.SetMemoryLimit(c.given)
		if got := limitHeap(c.container); got != c.want || uint64(debug.SetMemoryLimit(-1)) != c.want {
			t.Errorf("from %d: offers %d under a limit of %d, want %d", c.given, got, debug.SetMemoryLimit(-1), c.want)
		}
	}
}
