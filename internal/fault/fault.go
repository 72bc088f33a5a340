// Package fault tells errors that the user's input caused from failures of a
// run. The first kind is never worth a retry, and gives exit status 2.
package fault

import (
	"errors"
	"fmt"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Input marks err, unless it is nil, as caused by the user's input.
func Input(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// Inputf formats an error caused by the user's input.
func Inputf(format string, args ...any) error { return Input(fmt.Errorf(format, args...)) }

// IsInput reports whether the user's input caused err.
func IsInput(err error) bool { return errors.As(err, new(inputError)) }
