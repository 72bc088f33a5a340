package store

import (
	"errors"
	"fmt"
)

// Errors that callers tell apart.
var (
	ErrMissing     = errors.New("is not in the store (DATA_LOSS)")
	ErrDamaged     = errors.New("is damaged in the store (DATA_LOSS)")
	ErrFull        = errors.New("the store is full")
	ErrUnavailable = errors.New("the store is unavailable") // a call has failed for all of RetryLimit, or the store is unmounted
)

// Lost reports whether an object is damaged or missing.
func Lost(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, ErrMissing) }

func wrongSize(key string, size, want int64) error {
	return fmt.Errorf("%s %w: it has %d bytes, and should have %d", key, ErrDamaged, size, want)
}
