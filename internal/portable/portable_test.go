package portable_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/geospec/geospec/internal/portable"
)

func TestExpAndLogMatchPackageMath(t *testing.T) {
	const tolerance = 4 * 0x1p-52
	r := rand.New(rand.NewPCG(4, 4))
	for i := range 100_000 {
		x := math.Ldexp(1398*r.Float64()-699, -(i % 40))
		y := math.Exp(x)
		if got := portable.Exp(x); math.Abs(got-y) > tolerance*y {
			t.Fatalf("Exp(%v) = %v, want %v", x, got, y)
		}
		if got, want := portable.Log(y), math.Log(y); math.Abs(got-want) > tolerance*math.Abs(want) {
			t.Fatalf("Log(%v) = %v, want %v", y, got, want)
		}
		p := math.Ldexp(r.Float64(), -(i % 80))
		if got, want := portable.Log1p(-p), math.Log1p(-p); math.Abs(got-want) > 2*tolerance*math.Abs(want) {
			t.Fatalf("Log1p(%v) = %v, want %v", -p, got, want)
		}
	}
}

func TestTheNormalLawMatchesErfc(t *testing.T) {
	for z := -30.0; z < 30; z += 1.0 / 64 {
		tail, density := math.Erfc(z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		if got := portable.NormalTail(z); math.Abs(got/tail-1) > 1e-12 {
			t.Fatalf("NormalTail(%v) = %v, want %v", z, got, tail)
		}
		if got := portable.NormalHazard(z); math.Abs(got*tail/density-1) > 1e-12 {
			t.Fatalf("NormalHazard(%v) = %v, want %v", z, got, density/tail)
		}
	}
	if got := portable.NormalHazard(1e3); math.Abs(got-1000.001) > 1e-8 {
		t.Errorf("NormalHazard(1000) = %v", got)
	}
}
