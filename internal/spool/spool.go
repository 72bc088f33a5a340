// Package spool makes scratch files that vanish however the process ends.
package spool

import (
	"errors"
	"fmt"
	"os"
)

// New returns an open file that has no name. dir is where its bytes live, and ""
// is the system's temporary folder.
func New(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, ".geospec-spool-")
	if err != nil {
		return nil, fmt.Errorf("making a scratch file: %w", err)
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
