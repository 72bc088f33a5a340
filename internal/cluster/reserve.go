package cluster

import (
	"os"
	"syscall"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"

	"github.com/geospec/geospec/internal/cluster/store"
)

// etcd cannot survive a failed write, and without etcd no job can be deleted. The store leaves
// part of a disk free, but other programs do not, so the cluster also takes space in advance.
const (
	// databaseAhead is the room that etcd's database has for growing. Its log sees to its own.
	databaseAhead = 4 << 20

	// The reserve file has two halves. One is given up when less than etcdSlack is free. The other
	// is only for the next start, so that a program which goes on writing cannot take that too.
	reserveHalf = 16 << 20
	etcdSlack   = 8 << 20
	leastSlack  = 256 << 10 // which even that half leaves free as it grows
)

// allocateAhead gives blocks to the sparse end of a database that has so many bytes in use.
// If the disk has none, the next call tries again.
func allocateAhead(path string, used int64) {
	if allocated(path) >= used+databaseAhead/2 {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_, _ = fileutil.Preallocate(file, used+databaseAhead, false), file.Close()
	}
}

// adjustReserve grows or shrinks the reserve file to suit its disk. If that fails, the next
// call tries again.
func adjustReserve(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	free, _, err := store.DiskSpace(file)
	if err != nil {
		return
	}
	held := allocated(path)
	forStart := min(max(held, held+free-leastSlack), reserveHalf)
	switch want := min(max(forStart, held+free-etcdSlack), 2*reserveHalf); {
	case want > held:
		_ = fileutil.Preallocate(file, want, true)
	case want < min(held, 2*reserveHalf):
		_ = file.Truncate(want)
	}
}

// allocated returns the bytes of a file's blocks, or 0.
func allocated(path string) int64 {
	var stat syscall.Stat_t
	_ = syscall.Stat(path, &stat)
	return stat.Blocks * 512
}
