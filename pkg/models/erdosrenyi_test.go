package models

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func neighbours(m Model, step int) [][]int {
	rows := make([][]int, m.N)
	for first := 0; first < m.N; first += step {
		m.EachNeighbour(first, min(step, m.N-first), func(row, col int) { rows[row] = append(rows[row], col) })
	}
	return rows
}

func TestErdosRenyiIsASimpleGraphWithBinomialDegrees(t *testing.T) {
	for _, m := range []Model{{N: 700, P: 0.9}, {N: 3000, P: 0.01}, {N: 70_000, P: 5e-5}} {
		m.Kind, m.Seed = ErdosRenyi, 5
		rows, degrees := neighbours(m, m.N), make([]float64, m.N)
		if !slices.EqualFunc(rows, neighbours(m, 333), slices.Equal) {
			t.Errorf("%+v: the rows depend on how they are cut", m)
		}
		for i, row := range rows {
			degrees[i] = float64(len(row))
			for at, j := range row {
				if _, mirrored := slices.BinarySearch(rows[j], i); !mirrored || i == j || at > 0 && row[at-1] >= j {
					t.Fatalf("%+v: row %d is %v", m, i, row)
				}
			}
		}
		n := float64(m.N)
		mean, variance := stat.MeanVariance(degrees, nil)
		want := (n - 1) * m.P * (1 - m.P)
		if math.Abs(mean-(n-1)*m.P) > 4*math.Sqrt(2*want/n) || math.Abs(variance/want-1) > 4*math.Sqrt(2.5/n) {
			t.Errorf("%+v: the degrees have mean %g and variance %g", m, mean, variance)
		}
	}
}

func TestErdosRenyiGivesEachPairItsProbability(t *testing.T) {
	const n, p, seeds = 6, 0.3, 4000
	var counts [n][n]float64
	for seed := range uint64(seeds) {
		Model{Kind: ErdosRenyi, N: n, P: p, Seed: seed}.EachNeighbour(0, n, func(i, j int) { counts[i][j]++ })
	}
	for i := range n {
		for j := range i {
			if math.Abs(counts[i][j]-p*seeds) > 4*math.Sqrt(seeds*p*(1-p)) {
				t.Errorf("pair (%d, %d) was an edge %g times in %d", i, j, counts[i][j], seeds)
			}
		}
	}
}

func TestErdosRenyiAtATinyProbabilityIsEmpty(t *testing.T) {
	Model{Kind: ErdosRenyi, N: 1000, P: 5e-324}.EachNeighbour(0, 1000, func(i, j int) { t.Errorf("edge (%d, %d)", i, j) })
}
