package job

import (
	"errors"
	"time"

	"github.com/geospec/geospec/internal/fault"
)

// ErrDeadline ends a job that has run out of time.
var ErrDeadline = errors.New("the job's deadline passed before it had a result: give it a longer --deadline")

// mostDeadline is 31 years in seconds, which fits a [time.Duration].
const mostDeadline = 1e9

// CheckDeadline refuses a number of seconds that is no deadline. 0 sets none.
func CheckDeadline(seconds float64) error {
	if !(seconds >= 0 && seconds <= mostDeadline) {
		return fault.Inputf("the deadline must be between 0 and %g seconds, not %g", mostDeadline, seconds)
	}
	return nil
}

// Deadline returns the time so many seconds after a job's start.
func Deadline(start time.Time, seconds float64) time.Time {
	return start.Add(time.Duration(seconds * float64(time.Second)))
}
