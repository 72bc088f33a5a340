package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// RetryLimit is how long after its first failure a call is still repeated.
const RetryLimit = 5 * time.Minute

const (
	firstPause   = 4 * time.Millisecond
	longestPause = 2 * time.Second

	// firstPatience is how long the store may make no progress before a try is broken
	// off. It doubles each time, so that a link that is merely slow gets through.
	firstPatience = 20 * time.Second

	// unmountedLimit replaces RetryLimit for an unmounted folder. It is short, since other
	// workers may still have the store and can go on without this one.
	unmountedLimit = 500 * time.Millisecond

	// quietFor is how long a call may fail before the log hears of it.
	quietFor = time.Second
)

var errHung = errors.New("no answer")

// try is one go at a call. Its context ends when the store has been waited for too
// long; time that the caller spends on producing or using data does not count.
type try struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	patience time.Duration
	watchdog *time.Timer
	kept     bool // the try outlives its call, as a reader's
}

func newTry(ctx context.Context, patience time.Duration) *try {
	t := &try{patience: patience}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.watchdog = time.AfterFunc(patience, func() { t.cancel(errHung) })
	return t
}

// wait starts afresh the time that the store has to answer.
func (t *try) wait() { t.watchdog.Reset(t.patience) }

// rest stops the clock while the caller has the turn.
func (t *try) rest() { t.watchdog.Stop() }

func (t *try) end() {
	t.rest()
	t.cancel(nil)
}

func (t *try) run(call func(*try) error) error {
	defer func() {
		if !t.kept {
			t.end()
		}
	}()
	return call(t)
}

// finalError is an error that no further try would mend.
type finalError = backoff.PermanentError

func final(err error) error { return backoff.Permanent(err) }

// retry repeats call until it succeeds or returns a final error.
func (s *Store) retry(ctx context.Context, doing string, call func(*try) error) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5}
	patience := min(firstPatience, s.limit)
	var since time.Time
	for logged := false; ctx.Err() == nil; {
		t := newTry(ctx, patience)
		err := t.run(s.whileMounted(call))
		if err == nil {
			return nil
		} else if last, ok := errors.AsType[*finalError](err); ok {
			return last.Unwrap()
		} else if ctx.Err() != nil {
			break
		}

		if since.IsZero() {
			since = time.Now()
		}
		if errors.Is(context.Cause(t.ctx), errHung) {
			err = fmt.Errorf("%w for %v", errHung, patience)
			patience *= 2
		}
		failing := time.Since(since)
		if errors.Is(err, ErrUnmounted) && failing >= min(unmountedLimit, s.limit) {
			return fmt.Errorf("%w: %s in %s: %w", ErrUnavailable, doing, s, err)
		}
		if failing >= s.limit {
			// Only the cause's text is kept: a timeout within it is not the caller's.
			return fmt.Errorf("%w: %s in %s has failed for %v: %s", ErrUnavailable, doing, s, s.limit, err.Error())
		}
		patience = min(patience, max(s.limit-failing, min(firstPatience, s.limit)))
		if s.Log != nil && !logged && failing >= quietFor {
			logged = true
			s.Log.Warn("the store is failing; still trying", "store", s.name, "call", doing, "error", err)
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
