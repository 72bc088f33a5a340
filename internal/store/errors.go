package store

import "errors"

// Errors that callers tell apart.
var (
	ErrMissing     = errors.New("is not in the store")
	ErrFull        = errors.New("the store is full")
	ErrUnavailable = errors.New("the store is unavailable") // a call has failed for all of RetryLimit
)
