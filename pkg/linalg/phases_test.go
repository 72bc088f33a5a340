package linalg_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

// loadAngles puts angles of every size, and those next to each eighth of a turn, in a
// single column.
func loadAngles(t *testing.T) (enginetest.Rig, linalg.Block, []float64) {
	t.Helper()
	var angles []float64
	for k := -40; k <= 40; k++ {
		x := float64(k) * math.Pi / 4
		angles = append(angles, x, math.Nextafter(x, 100), math.Nextafter(x, -100))
	}
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 20_000 {
		angles = append(angles, math.Ldexp(2*r.Float64()-1, i%24-8))
	}
	m := make(enginetest.Matrix, len(angles))
	for i, x := range angles {
		if x != 0 {
			m.Set(i, i, x)
		}
	}
	rig := enginetest.Load(t, m)
	x := rig.Space.New(1)
	rig.Space.Diagonal(x)
	return rig, x, angles
}

func TestCosSinMatchesTheStandardLibrary(t *testing.T) {
	rig, x, angles := loadAngles(t)
	cos := rig.Space.New(1)
	rig.Space.CosSin(cos, x, x)
	got := rig.Read(t, linalg.Tall{cos, x})
	for i, angle := range angles {
		if s, c := math.Sincos(angle); max(math.Abs(got.At(i, 0)-c), math.Abs(got.At(i, 1)-s)) > linalg.CosSinError {
			t.Errorf("the angle %v gave %v, not %v and %v", angle, got.RawRowView(i), c, s)
		}
	}
}

func TestWrapKeepsTheAngle(t *testing.T) {
	rig, x, angles := loadAngles(t)
	rig.Space.Wrap(x)
	wrapped := rig.Read(t, linalg.Tall{x})
	for i, angle := range angles {
		got := wrapped.At(i, 0)
		moved := math.Hypot(math.Cos(got)-math.Cos(angle), math.Sin(got)-math.Sin(angle))
		if got <= -math.Pi || got > math.Pi || moved > 1e-14 || math.Abs(angle) < math.Pi && got != angle {
			t.Errorf("the angle %v became %v", angle, got)
		}
	}
}
