package storetest

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

// SmallDisk mounts a file system of a size such as "4m", or skips the test. Only the calling
// goroutine and the processes that it starts see it, so a killed test leaves no mount.
func SmallDisk(t *testing.T, size string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "d") //nolint:usetesting // a test's own folder can be too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = syscall.Unmount(dir, syscall.MNT_DETACH), os.Remove(dir) })
	runtime.LockOSThread() // and never unlocked, so that the thread ends with the test
	if err = syscall.Unshare(syscall.CLONE_NEWNS); err == nil {
		err = syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	}
	if err == nil {
		err = syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size)
	}
	if err != nil {
		t.Skipf("mounting a small disk: %v", err)
	}
	return dir
}

// Fill takes every free byte of a small disk, as another program might, and returns its file.
func Fill(t *testing.T, disk string) string {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(disk, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for zeros := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(zeros)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return file.Name()
}
