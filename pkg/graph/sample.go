package graph

import (
	"context"
	"math"
	"slices"
)

// sampleStrip is the number of rows that a pass over a sample joins at a time.
const sampleStrip = 1024

// CountPairs returns how many pairs of the rows reach the threshold.
func CountPairs(ctx context.Context, rows []float32, dim int, threshold float64) (int64, error) {
	var count int64
	err := eachSamplePiece(ctx, rows, dim, &threshold, func(_, _ []float32, pairs []Pair) {
		count += int64(len(pairs))
	})
	return count, err
}

// RankedDot returns the rank-th largest dot product among the pairs of the rows,
// counted from 1. There must be that many pairs.
func RankedDot(ctx context.Context, rows []float32, dim, rank int) (float64, error) {
	var largest []float64
	cutoff := -math.MaxFloat64
	trim := func() {
		slices.Sort(largest)
		largest = append(largest[:0], largest[len(largest)-rank:]...)
		// A tie with the last one kept cannot change the answer.
		cutoff = math.Nextafter(largest[0], math.Inf(1))
	}
	err := eachSamplePiece(ctx, rows, dim, &cutoff, func(a, b []float32, pairs []Pair) {
		for _, p := range pairs {
			largest = append(largest, Dot(a[int(p.A)*dim:][:dim], b[int(p.B)*dim:][:dim]))
		}
		if len(largest) >= 2*rank {
			trim()
		}
	})
	if err != nil {
		return 0, err
	}
	trim()
	return largest[0], nil
}

// eachSamplePiece joins the rows with themselves at a threshold that visit may raise.
func eachSamplePiece(ctx context.Context, rows []float32, dim int, threshold *float64, visit func(a, b []float32, pairs []Pair)) error {
	strips := slices.Collect(slices.Chunk(rows, sampleStrip*dim))
	for i, a := range strips {
		for k, b := range strips[i:] {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			join := NewJoin(dim, *threshold)
			left := join.Prepare(a)
			right := left
			if k > 0 {
				right = join.Prepare(b)
			}
			visit(a, b, join.Pairs(left, right))
		}
	}
	return nil
}
