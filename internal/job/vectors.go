package job

import (
	"context"
	"math"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/random"
	"github.com/geospec/geospec/pkg/graph"
)

const (
	// A sample is sized to hold this many edges, within the limits below.
	sampleEdges = 10_000

	fewestSampleRows = 4096
	mostSampleRows   = 1 << 16
	mostSampleValues = 1 << 25

	// Rounding two unit rows to float32 moves their dot product by less than this.
	cosineRounding = 0x1p-22
)

// resolveVectors picks a threshold if there is none, and predicts the degree, from
// the pairs within a seeded sample of the rows.
func (p *Plan) resolveVectors(ctx context.Context) error {
	source, dim, others := p.Spec.GetVectors(), p.Dataset.Dim(), float64(p.Rows-1)
	source.Normalize = p.Dataset.Manifest.GetVectors().GetNormalized()
	size := float64(fewestSampleRows)
	switch degree := source.GetDegree(); {
	case source.Threshold != nil:
		if math.IsNaN(source.GetThreshold()) || math.IsInf(source.GetThreshold(), 0) {
			return fault.Fieldf("vectors.threshold", "the threshold must be finite, not %g", source.GetThreshold())
		}
		if source.Degree == nil && source.GetNormalize() && math.Abs(source.GetThreshold()-1) < cosineRounding {
			return fault.Fieldf("vectors.threshold", "float32 rounding would decide which cosines reach %v: to join equal directions, use a threshold of 0.999999",
				source.GetThreshold())
		}
	case source.Degree == nil:
		return fault.Fieldf("vectors.threshold", "vectors need a threshold or a degree")
	case !(degree > 0 && degree <= others):
		return fault.Fieldf("vectors.degree", "the degree must be above 0 and at most %d for %d vectors, not %g", p.Rows-1, p.Rows, degree)
	default:
		size = max(size, math.Sqrt(2*sampleEdges*others/degree))
	}
	rows := min(int(min(size, mostSampleRows)), mostSampleValues/dim, p.Rows)
	sample, err := p.sampleRows(ctx, rows)
	if err != nil {
		return err
	}
	pairs := float64(rows) * float64(rows-1) / 2
	if source.Threshold == nil {
		threshold, err := chooseThreshold(ctx, sample, dim, int64(max(1, math.Round(pairs*source.GetDegree()/others))))
		if err != nil {
			return err
		}
		source.Threshold = &threshold
	}
	edges, err := graph.CountPairs(ctx, sample, dim, source.GetThreshold())
	source.SampledDegree = float64(edges) / max(pairs, 1) * others
	return err
}

// chooseThreshold returns the dot product that about so many of the sample's pairs
// reach. Pairs that tie there are all in or all out, whichever comes nearer.
func chooseThreshold(ctx context.Context, sample []float32, dim int, wanted int64) (float64, error) {
	threshold, err := graph.RankedDot(ctx, sample, dim, int(wanted))
	if err != nil {
		return 0, err
	}
	with, err := graph.CountPairs(ctx, sample, dim, threshold)
	if err != nil || with == wanted {
		return threshold, err
	}
	without, err := graph.CountPairs(ctx, sample, dim, math.Nextafter(threshold, math.Inf(1)))
	if err != nil || without == 0 || with-wanted <= wanted-without {
		return threshold, err
	}
	return graph.RankedDot(ctx, sample, dim, int(without))
}

// sampleRows draws count rows without replacement, in one pass.
func (p *Plan) sampleRows(ctx context.Context, count int) ([]float32, error) {
	dim := p.Dataset.Dim()
	step := min(p.Rows, max(1, (1<<20)/dim))
	sample, window := make([]float32, 0, count*dim), make([]float32, step*dim)
	for first := 0; count > 0; first += step {
		rows := min(step, p.Rows-first)
		if err := p.Dataset.Fill(ctx, window[:rows*dim], first); err != nil {
			return nil, err
		}
		for i := range rows {
			stream := random.New(p.Spec.GetSeed(), random.Sample, uint64(first+i))
			if int(stream.Uint64()%uint64(p.Rows-first-i)) < count {
				sample = append(sample, window[i*dim:][:dim]...)
				count--
			}
		}
	}
	return sample, nil
}
