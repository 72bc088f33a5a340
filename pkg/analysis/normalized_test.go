package analysis_test

import (
	"testing"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

// This graph is a large dense solve, and needs several to choose its r.
func TestATimeLimitInALaterSolveKeepsTheEarlierOne(t *testing.T) {
	const dim = 300
	rig, asked := enginetest.Load(t, enginetest.Star(600)), 0
	control := eigen.Control{Expired: func() bool { asked++; return false }}
	embedNormalized(t, enginetest.Load(t, enginetest.Star(600)), analysis.EmbedOptions{Dim: dim, Control: control})
	left := asked - 10
	control.Expired = func() bool { left--; return left < 0 }
	e, points := embedNormalized(t, rig, analysis.EmbedOptions{Dim: dim, Control: control})
	if _, columns := points.Dims(); e.Spectrum.Stop != linalg.TimeLimit || columns != dim {
		t.Errorf("stopped with %q and %d columns", e.Spectrum.Stop, columns)
	}
}
