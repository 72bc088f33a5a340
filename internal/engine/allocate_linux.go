package engine

import (
	"golang.org/x/sys/unix"

	"github.com/geospec/geospec/internal/raw"
)

const hugePage = 2 << 20

// allocate returns storage for a block, on huge pages where the system has them:
// a sparse product reads its operand at random and would miss the TLB each time.
func allocate(count int) []float64 {
	data := make([]float64, count)
	if bytes := raw.Bytes(data); len(bytes) >= hugePage {
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only a hint
	}
	return data
}
