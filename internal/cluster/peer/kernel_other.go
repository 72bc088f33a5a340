//go:build !linux

package peer

import "errors"

func askKernel(link) (int, error) { return 0, errors.ErrUnsupported }
