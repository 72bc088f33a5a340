package engine

import (
	"sync"

	"github.com/geospec/geospec/internal/fault"
)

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
	defer fault.Contain(&err)
	return task()
}
