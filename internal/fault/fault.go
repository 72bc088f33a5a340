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

// Contain turns a panic into an error, so that it ends one job and not the process.
// It must be deferred.
func Contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

type fieldError struct {
	error
	path string
}

func (e fieldError) Unwrap() error { return e.error }

// InField notes, unless err is nil, which field of a message it is about. A field
// that err already names is taken to lie inside this one. The text does not change.
func InField(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner := Field(err); inner != "" {
		name += "." + inner
	}
	return fieldError{err, name}
}

// Fieldf formats an error caused by the user's input in one field.
func Fieldf(name, format string, args ...any) error { return InField(name, Inputf(format, args...)) }

// Field returns the path of the field that err is about, or "".
func Field(err error) string {
	outermost, _ := errors.AsType[fieldError](err)
	return outermost.path
}
