package linalg_test

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
)

// tripMeter counts a backend's batches and the most columns that it holds.
type tripMeter struct {
	linalg.Backend
	trips, columns, peak int
}

func (m *tripMeter) Run(ctx context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	m.trips++
	for _, op := range ops {
		m.columns += linalg.Growth(op)
		m.peak = max(m.peak, m.columns)
	}
	return m.Backend.Run(ctx, first, ops)
}

func TestDensityProbesShareRoundTrips(t *testing.T) {
	path := make(enginetest.Matrix, 300)
	for i := 1; i < len(path); i++ {
		path.Set(i, i-1, 1)
	}
	density := func(op linalg.Operator) (*linalg.Density, *tripMeter) {
		meter := &tripMeter{Backend: enginetest.Load(t, path).Engine}
		d, err := linalg.SpectralDensity(linalg.NewSpace(t.Context(), meter, 1), op, 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		return d, meter
	}
	centered := linalg.Centered{P: 0.01}
	for _, op := range []linalg.Operator{linalg.Adjacency{}, centered} {
		d, meter := density(op)
		if products := d.Probes / linalg.BlockWidth * d.Steps; meter.trips > products/4+2 || meter.peak > linalg.DensityColumns {
			t.Errorf("%T: %d products took %d round trips and %d columns", op, products, meter.trips, meter.peak)
		}
	}
	got, _ := density(centered)
	want, _ := density(linalg.Multiple{Inner: centered, Factor: 1}) // goes through Apply
	if !floats.EqualApprox(got.Values, want.Values, 1e-4) {
		t.Errorf("the centered densities differ by %g", floats.Distance(got.Values, want.Values, 1))
	}
}
