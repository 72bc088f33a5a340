package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
)

// merge finishes the mergers of the missing rows. One that finds unequal totals waits for the
// peaks of all the rows, and is then finished again.
func (e *Engine) merge(ctx context.Context, own []*graph.Merger, rules graph.MergeRules, progress func(share float64)) (Loaded, error) {
	var (
		mu     sync.Mutex
		merged Loaded
		done   int
	)
	b, waiting := e.newBuilder(), make([]*graph.Merger, len(own))
	finish := func(mergers []*graph.Merger, peaks []float64) error {
		return e.parallel(ctx, len(mergers), func(_, i int) error {
			mergers[i].SetPeaks(peaks)
			rows, counts, err := mergers[i].Finish()
			if peaks == nil && graph.Unequal(err) {
				waiting[i] = mergers[i]
				return nil
			} else if err != nil {
				return err
			}
			b.add(rows)
			mu.Lock()
			defer mu.Unlock()
			merged.Add(Loaded{Merged: counts})
			done++
			progress(float64(done) / float64(len(own)))
			return nil
		})
	}
	if err := finish(own, nil); err != nil {
		return Loaded{}, err
	}
	if rules.ComparesDirections() {
		waiting = slices.DeleteFunc(waiting, func(m *graph.Merger) bool { return m == nil })
		peaks, err := e.sharePeaks(own, len(waiting) > 0)
		if err != nil {
			return Loaded{}, err
		}
		if err := finish(waiting, peaks); err != nil {
			return Loaded{}, err
		}
	}
	loaded, err := b.finish(ctx)
	loaded.Add(merged)
	return loaded, err
}

// sharePeaks sends the peaks of the missing rows to the engines that want them, and returns
// those of all the rows if this one does. A row that is already built agrees with every other,
// so it gets an infinite peak.
func (e *Engine) sharePeaks(own []*graph.Merger, want bool) (peaks []float64, err error) {
	var mine []float64
	for _, m := range own {
		mine = append(mine, m.Peaks()...)
	}
	wanted := make([]bool, e.Layout.Engines)
	ask := func(peer int) error { return binary.Write(e.Peers.To(peer), binary.LittleEndian, want) }
	hear := func(peer int) error { return binary.Read(e.Peers.From(peer), binary.LittleEndian, &wanted[peer]) }
	if err := e.together(append(e.forPeers(ask), e.forPeers(hear)...)...); err != nil {
		return nil, err
	}
	tasks := e.forPeers(func(peer int) (err error) {
		if wanted[peer] && len(mine) > 0 {
			_, err = e.Peers.To(peer).Write(raw.Bytes(mine))
		}
		return err
	})
	if want {
		peaks = slices.Repeat([]float64{math.Inf(1)}, e.Rows())
		tasks = append(tasks, e.forPeers(func(peer int) error { return e.readPeaks(peaks, peer, e.Peers.From(peer)) })...)
		tasks = append(tasks, func() error { return e.readPeaks(peaks, e.Rank, bytes.NewReader(raw.Bytes(mine))) })
	}
	return peaks, e.together(tasks...)
}

// readPeaks reads the peaks of one engine's missing rows into their places.
func (e *Engine) readPeaks(peaks []float64, engine int, r io.Reader) error {
	for shard, owner := range e.Layout.Owners {
		if first := shard * e.shardSize; owner == engine && e.missing(shard) {
			if _, err := io.ReadFull(r, raw.Bytes(peaks[first:min(first+e.shardSize, len(peaks))])); err != nil {
				return err
			}
		}
	}
	return nil
}
