package enginetest

import (
	"context"

	"github.com/geospec/geospec/pkg/linalg"
)

// Census counts the columns that are live in a backend.
type Census struct {
	linalg.Backend
	Live, Peak int
}

// Run implements [linalg.Backend].
func (c *Census) Run(ctx context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	for _, op := range ops {
		c.Live += linalg.Growth(op)
		c.Peak = max(c.Peak, c.Live)
	}
	return c.Backend.Run(ctx, first, ops)
}
