//go:build chaos

package recovery_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/geospec/geospec/internal/dataset"
)

// Some jobs stop early, once they have reached their peak.
var estimated = []struct {
	name    string
	workers int
	spec    string
}{
	{"a tiny job", 1, `spectrum { k: 2 } model { kind: "sphere" n: 2000 d: 8 degree: 30 }`},
	{"`generate`, sphere", 2, `generate {} model { kind: "sphere" n: 200000 d: 32 degree: 400 }`},
	{"`generate`, d = 3", 2, `generate {} model { kind: "sphere" n: 2000000 d: 3 degree: 60 }`},
	{"`generate`, d = 512", 1, `generate {} model { kind: "gaussian" n: 40000 d: 512 degree: 50 }`},
	{"`generate`, Erdős–Rényi", 1, `generate {} model { kind: "erdos-renyi" n: 1000000 degree: 50 }`},
	{"`spectrum`, k = 1", 2, `spectrum { k: 1 } model { kind: "erdos-renyi" n: 1000000 degree: 10 }`},
	{"`spectrum`, k = 64", 3, `spectrum { k: 64 } model { kind: "sphere" n: 150000 d: 64 degree: 200 }`},
	{"`embed`, sphere", 2, `embed {} model { kind: "sphere" n: 200000 d: 32 degree: 200 }`},
	{"`communities`, mixture", 2, `communities {} model { kind: "mixture" n: 100000 d: 32 degree: 100 mu: 2 }`},
	{"`maxcut`, Erdős–Rényi", 2, `maxcut {} solver { gap: 1e-2 } model { kind: "erdos-renyi" n: 100000 degree: 8 }`},
	{"`maxcut`, as its rank grows", 2, `maxcut {} solver { gap: 1e-5 } model { kind: "erdos-renyi" n: 20000 degree: 8 }`},
	{"`sync`, sphere", 2, `sync { trials: 8 } solver { tol: 1e-3 } model { kind: "sphere" n: 100000 d: 32 degree: 60 }`},
	{"`embed`, a weighted file", 2, `embed { dim: 8 } solver { max_iterations: 40 } graph { file: "g.edges" }`},
	{"`spectrum`, vectors", 2, `spectrum { k: 4 } vectors { file: "v.csv" degree: 300 }`},
}

func stage(b *testing.B, vectors bool) *dataset.Staged {
	var text bytes.Buffer
	r, n := rand.New(rand.NewPCG(1, 1)), int(100_000**scale)
	for at := range 32 * n {
		if vectors {
			fmt.Fprintf(&text, "%.3f%c", r.NormFloat64(), ",\n"[at%32/31])
		} else {
			i, j := r.IntN(2*n), r.IntN(1+r.IntN(2*n))
			fmt.Fprintln(&text, min(i, j), max(i, j), 1+r.IntN(9))
		}
	}
	if vectors {
		return must(dataset.StageVectors(b.Context(), dataset.Input{Reader: &text, Name: "v.csv"}, true))
	}
	return must(dataset.StageGraph(b.Context(), dataset.Input{Reader: &text, Name: "g.edges"}, dataset.GraphOptions{}))
}

func BenchmarkMemory(b *testing.B) {
	for _, e := range estimated {
		b.Run(e.name, func(b *testing.B) {
			c, spec, staged := start(b, e.workers), specOf(e.spec), &dataset.Staged{}
			if spec.GetModel() == nil {
				staged = stage(b, spec.GetVectors() != nil)
				defer staged.Close()
				must(c.api.Upload(b.Context(), staged.Encoded, staged.Body()))
			}
			if source := spec.GetGraph(); source != nil {
				source.Dataset = staged.ID
			} else if source := spec.GetVectors(); source != nil {
				source.Dataset = staged.ID
			}
			j, _ := c.run(spec, nil)
			estimate, peak := float64(j.GetResult().GetRun().GetMemoryBytes()), 0.0
			for _, w := range c.workers {
				peak = max(peak, memory(w, "VmHWM"))
			}
			record(fmt.Sprintf("Memory: %s, n = %d, on %d", e.name, j.GetResult().GetGraph().GetVertices(), e.workers),
				fmt.Sprintf("%.0f MB estimated, %.0f MB at the peak, %+.0f%%", estimate/1e6, peak/1e6, 100*(estimate/peak-1)),
				"± 30%", math.Abs(estimate/peak-1) <= 0.3)
		})
	}
}
