package store

import (
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

const (
	// Jobs and uploads leave mostSpared bytes of a disk free, or a sixteenth of a small one. That
	// is for the markers that a deletion writes, and for an etcd on the same disk.
	mostSpared = 32 << 20

	// A writer looks at the disk again when it has used its share of the room, among so many.
	writersAtOnce = 256
)

// DiskSpace returns the bytes that are free on a file's disk, and its size. Both are 0 on a
// file system that does not tell.
func DiskSpace(file *os.File) (free, size int64, err error) {
	var disk unix.Statfs_t
	err = unix.Fstatfs(int(file.Fd()), &disk)
	block := int64(disk.Bsize) //nolint:unconvert // its type differs between systems
	return int64(min(disk.Bavail, disk.Blocks)) * block, int64(disk.Blocks) * block, err
}

// sparing passes writes on to a file until its disk is nearly full.
type sparing struct {
	io.Writer
	file  *os.File
	share int64 // the bytes that may be written before the next look
}

func (s *sparing) Write(p []byte) (int, error) {
	if s.share -= int64(len(p)); s.share < 0 {
		if free, size, err := DiskSpace(s.file); err == nil && size > 0 {
			spared := min(mostSpared, size/16)
			room := free - spared - int64(len(p))
			if room < 0 {
				return 0, fmt.Errorf("%w, apart from a reserve of %s", syscall.ENOSPC, humanize.IBytes(uint64(spared)))
			}
			s.share = room / writersAtOnce
		}
	}
	return s.Writer.Write(p)
}
