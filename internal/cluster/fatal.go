package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// etcdFatal turns what would make the embedded etcd end the process into an error.
// Its context ends with the first.
type etcdFatal struct {
	context.Context
	end context.CancelCauseFunc

	folder  string
	durable bool
}

func newEtcdFatal() *etcdFatal {
	f := &etcdFatal{}
	f.Context, f.end = context.WithCancelCause(context.Background())
	return f
}

// logger returns a silent logger for etcd, which panics and exits through it.
func (f *etcdFatal) logger() *zap.Logger {
	return zap.NewNop().WithOptions(zap.WithPanicHook(f), zap.WithFatalHook(f))
}

// OnWrite implements [zapcore.CheckWriteHook]. It must not return, since etcd would go on as
// if its write had succeeded, nor unwind, which would release the locks that keep others from that.
func (f *etcdFatal) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	f.fail(err)
	select {}
}

func (f *etcdFatal) fail(err error) {
	var advice string
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	switch full := errno == syscall.ENOSPC || errno == syscall.EDQUOT; {
	case full && f.durable:
		advice = "; free some space on that disk"
	case full:
		advice = "; set TMPDIR to a folder with more room"
	case errno == syscall.EMFILE:
		advice = "; raise ulimit -n"
	case !fromSystem && f.durable:
		advice = `; if that folder is damaged, move it away and run "geospec store recover --data"`
	}
	f.end(fmt.Errorf("the embedded etcd in %s has failed: %w%s", f.folder, err, advice))
}

// survive makes a call into etcd that may panic, or never return after a fatal error.
func (f *etcdFatal) survive(call func() error) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				f.fail(fmt.Errorf("%v", cause))
			}
		}()
		debug.SetPanicOnFault(true) // the database is mapped
		if err := call(); err != nil {
			f.fail(err)
		}
	}()
	select {
	case <-done:
	case <-f.Done():
	}
	return context.Cause(f)
}

// checkDatabase reads every page in use, and may panic. etcd would meet the same damage on a
// goroutine of its own, where nothing could catch it.
func checkDatabase(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil // etcd makes it from its log
	} else if err != nil {
		return err
	}
	db, err := bolt.Open(path, 0, &bolt.Options{ReadOnly: true})
	if err != nil {
		return fmt.Errorf("opening its database: %w", err)
	}
	defer db.Close()
	return db.View(func(tx *bolt.Tx) error {
		if tx.Size() > info.Size() {
			return fmt.Errorf("its database is cut short, to %d of %d bytes", info.Size(), tx.Size())
		}
		return tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
	})
}
