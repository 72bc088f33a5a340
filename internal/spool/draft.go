package spool

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

const (
	prefix   = ".geospec-draft-"
	lockName = "lock"
)

// ours matches only names that [newName] makes, which nobody would choose.
var ours = regexp.MustCompile(`^` + regexp.QuoteMeta(prefix) + `[A-Z2-7]{26}$`)

func newName(dir string) string { return filepath.Join(dir, prefix+rand.Text()[:26]) }

// Draft is a hidden place for a file or a folder that gets its name once it is whole.
// Its process holds a lock on it, which ends however the process does.
type Draft struct {
	folder string
	lock   *os.File // a file, since NFS locks a folder only for one machine
}

// NewDraft makes a draft in dir.
func NewDraft(dir string) (*Draft, error) {
	for {
		d := &Draft{folder: newName(dir)}
		err := os.Mkdir(d.folder, 0o777)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another process's Tidy may take it for a dead one.
		if d.lock, err = os.OpenFile(d.lockPath(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, errors.Join(err, os.Remove(d.folder))
		}
		// On a file system without locks, Tidy gets none either, and leaves the draft.
		if taken := errors.Is(d.tryLock(), syscall.EWOULDBLOCK); !taken {
			if _, err := os.Lstat(d.lockPath()); !errors.Is(err, fs.ErrNotExist) {
				return d, nil
			}
		}
		_ = d.lock.Close() // nothing was written
	}
}

// Path returns where to make the file or the folder.
func (d *Draft) Path() string { return filepath.Join(d.folder, "content") }

func (d *Draft) lockPath() string { return filepath.Join(d.folder, lockName) }

func (d *Draft) tryLock() error {
	return syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// Discard removes the draft, with whatever has not been moved out. What it cannot remove
// is left to a later [Tidy], so the lock's file goes last.
func (d *Draft) Discard() {
	if os.RemoveAll(d.Path()) == nil {
		_ = os.Remove(d.lockPath())
	}
	_ = d.lock.Close()
	_ = os.Remove(d.folder)
}

// Tidy removes from dir what killed processes have left of their drafts and scratch files.
// It passes over any that it may not remove, since they keep no command from working.
func Tidy(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !ours.MatchString(entry.Name()) {
			continue
		}
		d, err := &Draft{folder: filepath.Join(dir, entry.Name())}, fs.ErrNotExist
		if entry.IsDir() {
			d.lock, err = os.OpenFile(d.lockPath(), os.O_RDWR, 0)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // a scratch file, or a folder that is still empty
			_ = os.Remove(d.folder)
		case err != nil:
		case d.tryLock() == nil:
			d.Discard()
		default:
			_ = d.lock.Close()
		}
	}
}
