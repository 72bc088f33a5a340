// Package storetest gives tests a store whose calls can be counted and made to fail.
//
//	s := storetest.New(t)
//	config.Store = s.Location
//	s.Fail(storetest.Fault{Nth: 17})                       // once
//	s.Fail(storetest.Fault{Nth: 17, Times: 5})             // and the four calls after it
//	s.Fail(storetest.Fault{For: time.Second})              // every call for a second
//	s.Fail(storetest.Fault{Ops: storetest.Writes, Key: "/saved/", Times: storetest.Forever, Err: syscall.ENOSPC})
//
// The location works in this process only.
package storetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"
)

// Op is a set of kinds of call.
type Op uint

// The kinds of call. A Read or Write that fails has first moved half its bytes.
const (
	Open Op = 1 << iota
	Read
	Create
	Write
	Commit
	List
	Delete

	Writes = Create | Write | Commit
)

// Forever is a number of times that is never reached.
const Forever = math.MaxInt

// Errors for a Fault.
var (
	// ErrInjected is the default.
	ErrInjected = errors.New("injected fault")
	// ErrHang makes a call block until its context ends, which takes the store 20 s.
	ErrHang = errors.New("injected hang")
	// ErrLostReply lets a Commit or Delete take effect before it fails.
	ErrLostReply = errors.New("injected loss of a reply")
)

// Fault says which calls fail. The zero value fails the next call.
type Fault struct {
	Ops Op     // the kinds of call that count; 0 for all
	Key string // only calls whose key or prefix contains this count

	Nth   int           // the first to fail, from 1, of the calls that count after Fail
	Times int           // how many fail in a row; at least 1
	For   time.Duration // how long calls go on failing after the first
	Err   error
}

// Store is a temporary folder behind a URL. It is safe for concurrent use.
type Store struct {
	Location string // for store.Open, and the Store of a coordinator or worker
	Dir      string // holds each object as a file, at the path that is its key

	mu            sync.Mutex
	calls, failed int
	fault         *Fault
	counted       int // calls that the fault has counted
	until         time.Time
}

// New makes an empty store that lasts as long as the test.
func New(t testing.TB) *Store {
	id := strings.ToLower(rand.Text())
	s := &Store{Location: scheme + "://" + id, Dir: t.TempDir()}
	stores.Store(id, s)
	t.Cleanup(func() { stores.Delete(id) })
	return s
}

// Fail sets the fault, in place of any before it.
func (s *Store) Fail(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault, s.counted, s.until = &f, 0, time.Time{}
}

// Calls returns the number of calls since New.
func (s *Store) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// Failed returns the number of calls that faults have failed since New.
func (s *Store) Failed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed
}

// call counts a call, and returns the error that it is to fail with.
func (s *Store) call(ctx context.Context, op Op, key string) error {
	err := s.count(op, key)
	if errors.Is(err, ErrHang) {
		<-ctx.Done()
		return ctx.Err()
	}
	return err
}

func (s *Store) count(op Op, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	f := s.fault
	if f == nil || f.Ops != 0 && f.Ops&op == 0 || !strings.Contains(key, f.Key) {
		return nil
	}
	s.counted++
	since := s.counted - max(f.Nth, 1)
	if since == 0 {
		s.until = time.Now().Add(f.For)
	}
	if since < 0 || since >= max(f.Times, 1) && !time.Now().Before(s.until) {
		return nil
	}
	s.failed++
	return cmp.Or(f.Err, ErrInjected)
}
