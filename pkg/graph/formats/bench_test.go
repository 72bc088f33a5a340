package formats

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/geospec/geospec/pkg/graph"
)

func BenchmarkReadGraph(b *testing.B) {
	const n, edges = 100_000, 1_000_000
	for _, c := range []struct{ name, header, row string }{
		{"mtx-pattern", fmt.Sprintf("%%%%MatrixMarket matrix coordinate pattern symmetric\n%d %d %d\n", n, n, edges), "%[1]d %[2]d\n"},
		{"mtx-real", fmt.Sprintf("%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", n, n, edges), "%d %d %v\n"},
		{"edges", "", "%[1]d\t%[2]d\n"},
		{"csv-names", "source,target,weight\n", "user%d,user%d,%.3f\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(5, 6))
			text := []byte(c.header)
			for range edges {
				text = fmt.Appendf(text, c.row, 1+rng.IntN(n), 1+rng.IntN(n), rng.Float64())
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := ReadGraph(b.Context(), bytes.NewReader(text), "-", Options{}, func(graph.Entries) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
