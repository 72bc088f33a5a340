package models

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"testing"
)

func latent(m Model) []float32 {
	rows := make([]float32, m.N*m.D)
	m.Fill(rows, 0)
	return rows
}

func dot(x, y []float32) (sum float64) {
	for k := range x {
		sum += float64(x[k]) * float64(y[k])
	}
	return sum
}

// A failure here means that every graph of the model has changed.
func TestRowsArePinned(t *testing.T) {
	for m, want := range map[Model]uint64{
		{Kind: Sphere, N: 1000, D: 33, Seed: 1}:          0x1df470b50610c3c6,
		{Kind: Gaussian, N: 100, D: 300, Seed: 2}:        0x57a0e54626a8c467,
		{Kind: Mixture, N: 5000, D: 3, Mu: 0.3, Seed: 3}: 0xf7a8c763b6802e99,
	} {
		digest := fnv.New64a()
		if err := binary.Write(digest, binary.LittleEndian, latent(m)); err != nil {
			t.Fatal(err)
		}
		if got := digest.Sum64(); got != want {
			t.Errorf("%s: digest = %#x, want %#x", m.Kind, got, want)
		}
	}
}

func TestRowsDependOnlyOnSeedAndVertex(t *testing.T) {
	for _, m := range []Model{
		{Kind: Sphere, N: 20, D: 5},
		{Kind: Gaussian, N: 20, D: 257},
		{Kind: Mixture, N: 20, D: 2, Mu: 1},
	} {
		want := latent(m)[7*m.D : 10*m.D]
		m.N, m.P = 1000, 0.25

		// The element past the last whole row must be left alone.
		got := make([]float32, len(want)+1)
		m.Fill(got, 7)
		if !slices.Equal(got[:len(want)], want) || got[len(want)] != 0 {
			t.Errorf("%s: rows 7 to 9 differ when filled by themselves", m.Kind)
		}
		m.Seed++
		if m.Fill(got, 7); slices.Equal(got[:len(want)], want) {
			t.Errorf("%s: two seeds give the same rows", m.Kind)
		}
	}
}

func TestSphereRowsHaveUnitLength(t *testing.T) {
	for _, d := range []int{3, 64, MaxDim} {
		for row := range slices.Chunk(latent(Model{Kind: Sphere, N: 10, D: d}), d) {
			checkWithin(t, "‖X‖²", dot(row, row), 1, 0x1p-23)
		}
	}
}

func TestEdgeFrequencyIsP(t *testing.T) {
	// Disjoint pairs are independent, so the counts are binomial.
	const pairs = 100_000
	checkFrequency := func(t *testing.T, name string, count, trials, p float64) {
		t.Helper()
		checkWithin(t, name, count/trials, p, 4.5*math.Sqrt(p*(1-p)/trials))
	}

	for _, m := range []Model{
		{Kind: Sphere, D: 3, P: 0.3},
		{Kind: Sphere, D: 32, P: 0.01},
		{Kind: Gaussian, D: 1, P: 0.2},
		{Kind: Gaussian, D: 16, P: 0.01},
		{Kind: Mixture, D: 1, P: 0.8, Mu: 1},
		{Kind: Mixture, D: 2, P: 0.3, Mu: 10},
		{Kind: Mixture, D: 16, P: 0.05, Mu: 0.3},
	} {
		t.Run(fmt.Sprintf("%s,d=%d", m.Kind, m.D), func(t *testing.T) {
			m.N, m.Seed = 2*pairs, 1
			want := thresholdsOf(t, m.Kind, m.D, m.P, m.Mu)
			rows := latent(m)

			var edges, alike, alikeEdges float64
			for i := 0; i < m.N; i += 2 {
				edge := 0.0
				if dot(rows[i*m.D:][:m.D], rows[(i+1)*m.D:]) >= want.Dot {
					edge = 1
				}
				edges += edge
				if m.Label(i) == m.Label(i+1) {
					alike, alikeEdges = alike+1, alikeEdges+edge
				}
			}

			checkFrequency(t, "edge frequency", edges, pairs, m.P)
			if m.Kind == Mixture {
				checkFrequency(t, "frequency of equal labels", alike, pairs, 0.5)
				checkFrequency(t, "edge frequency for equal labels", alikeEdges, alike, want.PSame)
				checkFrequency(t, "edge frequency for opposite labels", edges-alikeEdges, pairs-alike, want.POther)
			}
		})
	}
}

func TestFillDoesNotAllocatePerRow(t *testing.T) {
	for d, want := range map[int]float64{64: 0, 1000: 1} {
		m := Model{Kind: Mixture, N: 50, D: d, Mu: 1}
		rows := latent(m)
		if got := testing.AllocsPerRun(5, func() { m.Fill(rows, 0) }); got > want {
			t.Errorf("d = %d: %g allocations, want at most %g", d, got, want)
		}
	}
}

func BenchmarkFill(b *testing.B) {
	m := Model{Kind: Sphere, N: 1024, D: 64}
	rows := latent(m)
	b.SetBytes(int64(4 * len(rows)))
	for b.Loop() {
		m.Fill(rows, 0)
	}
}
