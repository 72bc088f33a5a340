// Package spool makes scratch files that vanish however the process ends, and drafts
// that the next run removes if the process is killed.
package spool

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// New returns an open file that has no name. dir is where its bytes live, and ""
// is the system's temporary folder.
func New(dir string) (*os.File, error) {
	f, err := os.OpenFile(newName(cmp.Or(dir, os.TempDir())), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("making a scratch file: %w", err)
	}
	if err := os.Remove(f.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) { // Tidy may come first
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
