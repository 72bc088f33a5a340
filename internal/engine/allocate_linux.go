package engine

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// allocate returns storage for a block, on huge pages where the system has them:
// a sparse product reads its operand at random and would miss the TLB each time.
func allocate(count int) []float64 {
	data := make([]float64, count)
	if size := uintptr(8 * count); size >= hugePage/4 {
		// Only whole huge pages count, so the hint takes in the block's neighbours.
		first := uintptr(unsafe.Pointer(&data[0]))
		from, to := first&^(hugePage-1), (first+size+hugePage-1)&^(hugePage-1)
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_HUGEPAGE) // only a hint
	}
	return data
}
