//go:build chaos

package chaos

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
)

// The processes know their store as mountPoint, which is a link to one of the two others.
const mountPoint, volume, emptyFolder = "store", "volume", "empty"

// inStore returns a path in the real store, mounted or not.
func (c *cluster) inStore(names ...string) string {
	return filepath.Join(c.dir, volume, filepath.Join(names...))
}

// makeVolume makes the store. If it is to be filled, it gets a file system of its own.
func (c *cluster) makeVolume(t *testing.T, fillable bool) {
	must(t, errors.Join(os.Mkdir(c.inStore(), 0o700), os.Mkdir(filepath.Join(c.dir, emptyFolder), 0o700), c.mount(volume)))
	if !fillable {
		return
	}
	if c.unfillable = syscall.Mount("tmpfs", c.inStore(), "tmpfs", 0, "size=256m,mode=700"); c.unfillable == nil {
		t.Cleanup(func() {
			if t.Failed() {
				t.Log("copying the store out of its tmpfs:", os.CopyFS(c.inStore()+"-copy", os.DirFS(c.inStore())))
			}
			must(t, syscall.Unmount(c.inStore(), syscall.MNT_DETACH))
		})
	}
}

// mount switches the link in one step.
func (c *cluster) mount(folder string) error {
	next := filepath.Join(c.dir, "next-"+mountPoint)
	return errors.Join(os.Symlink(folder, next), os.Rename(next, filepath.Join(c.dir, mountPoint)))
}

// unmount puts the empty folder in the store's place for a while. That explains no error:
// jobs and calls must wait.
func unmount(p *player, s step) bool {
	over := p.expectExits("is not this cluster's store", sync.OnceFunc(func() { p.landed(ledOnEmptyStore) }))
	must(p.t, p.mount(emptyFolder))
	p.landed(unmountedStore)
	if s.variant%2 == 0 {
		p.strike(fault{target: coordinators, harm: terminate})
	}
	p.ongoing.Go(func() {
		time.Sleep(s.lasts)
		if err := p.mount(volume); err != nil {
			p.t.Error(err)
		}
		over()
		p.note("the store is back")
	})
	return true
}

func (r *run) auditEmptyFolder() {
	if _, err := os.Stat(filepath.Join(r.dir, emptyFolder, "geospec-cluster")); !errors.Is(err, fs.ErrNotExist) {
		r.t.Errorf("the cluster has claimed the empty folder: %v", err)
	}
}

// fill leaves no space in the store for a while, and also takes what is freed meanwhile.
func fill(p *player, s step) bool {
	if p.unfillable != nil {
		p.summary.skip(fullStore, os.NewSyscallError("mounting a tmpfs", p.unfillable))
		return true
	}
	filler, err := os.Create(p.inStore("filler"))
	must(p.t, err)
	topUp := func() {
		for block := make([]byte, 1<<20); ; {
			if _, err := filler.Write(block); err != nil {
				return
			}
		}
	}
	topUp()
	p.landed(fullStore)
	p.ongoing.Go(func() {
		for end := time.Now().Add(s.lasts); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
			topUp()
		}
		if err := errors.Join(os.Remove(filler.Name()), filler.Close()); err != nil {
			p.t.Error(err)
		}
		p.note("the store has room again")
	})
	if s.when != download {
		const full = "the store is full"
		p.explains = func(err error) bool {
			return isError(err, jobFailure, full) || isError(err, codes.ResourceExhausted, full)
		}
		p.remedy = func() {} // but to wait
	}
	return true
}
