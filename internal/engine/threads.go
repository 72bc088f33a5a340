package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// parallel runs tasks 0 to count−1 on the engine's threads, starting them in
// order. A task may use scratch space that belongs to its thread.
func (e *Engine) parallel(ctx context.Context, count int, task func(thread, i int) error) error {
	var next atomic.Int64
	work := func(thread int) error {
		defer next.Store(int64(count)) // one thread's failure stops the others
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := task(thread, i); err != nil {
				return err
			}
		}
		return nil
	}
	var group errgroup.Group
	for thread := 1; thread < min(e.Threads, count); thread++ {
		group.Go(func() error { return guarded(func() error { return work(thread) }) })
	}
	err := guarded(func() error { return work(0) })
	if other := group.Wait(); err == nil {
		err = other
	}
	return err
}

// together runs tasks that exchange data with peers. The first failure cuts the
// links, so that no other task waits on them for ever.
func (e *Engine) together(tasks ...func() error) error {
	var (
		group sync.WaitGroup
		once  sync.Once
		first error
	)
	for _, task := range tasks {
		group.Go(func() {
			if err := guarded(task); err != nil {
				once.Do(func() {
					first = err
					if e.Peers != nil {
						e.Peers.Close()
					}
				})
			}
		})
	}
	group.Wait()
	return first
}

// forPeers returns a task for each other engine.
func (e *Engine) forPeers(task func(peer int) error) []func() error {
	var tasks []func() error
	for peer := range e.Layout.Engines {
		if peer != e.Rank {
			tasks = append(tasks, func() error { return task(peer) })
		}
	}
	return tasks
}

// guarded turns a panic into an error, so that it ends one job and not a worker.
func guarded(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return task()
}
