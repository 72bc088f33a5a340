package rules

import (
	"slices"

	"github.com/geospec/geospec/internal/engine"
)

// Held is the shards that a worker has from earlier sessions, ascending.
type Held struct {
	Owned []int // when it last had a part
	Built []int
}

// Graph is what a job knows of its graph before an attempt.
type Graph struct {
	Known     bool // its figures, since it has been whole
	Inherited bool // another job's figures, which serve if every shard is still there
	Merged    bool // it is a file's, whose repeats are counted only as all rows are built
}

// Dealing gives each worker its part in an attempt.
type Dealing struct {
	Order   []int // the workers, by rank
	Holders []int // by shard: the rank that has it built, or [engine.Nobody]
	Whole   bool  // every shard has a holder
	Known   bool  // the graph's figures
}

// Deal places workers in a layout, which gives the rank of each shard's owner. Those beyond
// the layout's engines are donors: they come last, and only hand their shards over.
//
// Every layout is of contiguous, balanced runs, so that a product needs no more memory or
// traffic after a failure than before. Built shards move to their new owners, which costs
// about as much as a few products.
func Deal(layout engine.Layout, workers []Held, g Graph) Dealing {
	shards := len(layout.Owners)
	d := Dealing{Order: make([]int, len(workers)), Holders: slices.Repeat([]int{engine.Nobody}, shards)}
	for i := range d.Order {
		d.Order[i] = i
	}
	places := positions(workers[:layout.Engines], shards)
	slices.SortStableFunc(d.Order[:layout.Engines], func(a, b int) int { return places[a] - places[b] })
	for rank, worker := range d.Order {
		for _, shard := range workers[worker].Built {
			if d.Holders[shard] == engine.Nobody || layout.Owners[shard] == rank {
				d.Holders[shard] = rank
			}
		}
	}
	d.Whole = !slices.Contains(d.Holders, engine.Nobody)
	d.Known = g.Known || g.Inherited && d.Whole
	if g.Merged && !d.Known {
		d.Holders, d.Whole = slices.Repeat([]int{engine.Nobody}, shards), false
	}
	return d
}

// positions orders the workers so that few shards move: each keeps its place, and
// newcomers fill the gaps that others have left.
func positions(workers []Held, shards int) []int {
	owned := make([]bool, shards)
	for _, w := range workers {
		for _, shard := range w.Owned {
			owned[shard] = true
		}
	}
	var gaps []int
	for shard := range owned {
		if !owned[shard] && (shard == 0 || owned[shard-1]) {
			gaps = append(gaps, shard)
		}
	}
	places := make([]int, len(workers))
	for i, w := range workers {
		switch {
		case len(w.Owned) > 0:
			places[i] = w.Owned[0]
		case len(gaps) > 0:
			places[i], gaps = gaps[0], gaps[1:]
		default:
			places[i] = shards
		}
	}
	return places
}
