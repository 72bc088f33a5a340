package formats

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Error is a fault in the input, or in the options for reading it.
type Error struct {
	File  string
	Line  int64 // from 1; 0 where no line applies
	Cause string
}

// Error returns "file:line: cause" on one line.
func (e *Error) Error() string {
	file := e.File
	if strings.ContainsFunc(file, unicode.IsControl) {
		file = strconv.Quote(file)
	}
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", file, e.Line, e.Cause)
	}
	return file + ": " + e.Cause
}

// faultf returns an error that [inFile] completes on its way out.
func faultf(line int64, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// asFault returns err if it is itself an *Error that this read made. One that
// has a file already came from the caller's callback.
func asFault(err error) *Error {
	if e, ok := err.(*Error); ok && e.File == "" { //nolint:errorlint // a wrapped one is the caller's
		return e
	}
	return nil
}

func inFile(name string, err error) error {
	if e := asFault(err); e != nil {
		e.File = name
	}
	return err
}

// withHint adds advice to a fault in the input.
func withHint(err error, hint string) error {
	if e := asFault(err); e != nil {
		e.Cause += hint
	}
	return err
}

// quote makes a user's text short and safe to print.
func quote[T string | []byte](text T) string {
	const most = 40
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > most-3 && text[end]&0xC0 == 0x80 { // inside a UTF-8 sequence
		end--
	}
	return strconv.Quote(string(text[:end])) + "..."
}
