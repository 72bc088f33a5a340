package engine

import (
	"sync/atomic"
	"time"
)

// stopwatch adds up spans of time.
type stopwatch struct{ nanoseconds atomic.Int64 }

func (s *stopwatch) add(since time.Time) { s.nanoseconds.Add(int64(time.Since(since))) }

// TakePassTime returns how long neighbour passes have taken since the last call,
// waiting included.
func (e *Engine) TakePassTime() time.Duration { return time.Duration(e.inPasses.nanoseconds.Swap(0)) }

// Waited returns how long neighbour passes have stood still for peers' rows and sums.
func (e *Engine) Waited() time.Duration { return time.Duration(e.waited.nanoseconds.Load()) }
