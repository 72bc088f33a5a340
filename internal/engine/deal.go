package engine

import (
	"context"
	"io"
	"math/bits"
	"slices"
	"time"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
)

// row is some of a strip's tiles, by their other strips.
type row struct {
	strip  int
	others []int
}

// eachOpen visits the tiles that are still to test.
func (j *joiner) eachOpen(visit func(a, b int)) {
	j.each(func(tile, a, b int) {
		if !j.done.has(tile) && j.wanted(a, b) {
			visit(a, b)
		}
	})
}

// anyOpen counts a tile of no pairs too, since its piece shows that it is done.
func (j *joiner) anyOpen() (open bool) {
	j.eachOpen(func(int, int) { open = true })
	return open
}

func (j *joiner) openPairs() (total int64) {
	j.eachOpen(func(a, b int) { total += j.pairs(a, b) })
	return total
}

// deal cuts the open tiles into runs whose pairs are in proportion to the engines' speeds, and
// returns this engine's. It sets up the report of progress.
func (j *joiner) deal(speeds []int64) []row {
	var all, earlier int64
	for rank, speed := range speeds {
		if rank == j.Rank {
			earlier = all
		}
		all += speed
	}
	total := j.openPairs()
	from, to := shareOf(total+1, earlier, all), shareOf(total+1, earlier+speeds[j.Rank], all)

	var before int64
	var rows []row
	j.eachOpen(func(a, b int) {
		pairs := j.pairs(a, b)
		if middle := before + pairs/2; middle >= from && middle < to {
			if len(rows) == 0 || rows[len(rows)-1].strip != a {
				rows = append(rows, row{strip: a})
			}
			rows[len(rows)-1].others = append(rows[len(rows)-1].others, b)
		}
		before += pairs
	})
	j.meter = j.newMeter(rows, total)
	return rows
}

// shareOf returns total·part/whole, rounded down, for a part that is at most the whole.
func shareOf(total, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(total), uint64(part))
	share, _ := bits.Div64(high, low, uint64(whole))
	return int64(share)
}

// speeds returns how fast each engine is, and whether any has a card. Without cards that is its
// threads. With one, every engine times a trial.
func (j *joiner) speeds(ctx context.Context) (speeds []int64, cards bool, err error) {
	if j.Layout.Engines == 1 {
		return []int64{1}, j.card != nil, nil
	}
	own := int64(j.Threads)
	if j.card != nil {
		own = 0
	}
	if speeds, err = j.poll(own); err != nil || !slices.Contains(speeds, 0) {
		return speeds, false, err
	}
	for whole := false; !whole; {
		if own, whole, err = j.trial(ctx); err != nil {
			return nil, true, err
		}
	}
	if speeds, err = j.poll(own); err != nil {
		return nil, true, err
	}
	return withoutStragglers(speeds, j.strips), true, nil
}

// withoutStragglers gives no speed to slow engines whose share would be a few strips' tiles. They
// would prepare a strip for nearly every tile, which the trial does not time.
func withoutStragglers(speeds []int64, strips int) []int64 {
	const fewStrips, slower = 4, 4
	var all int64
	for _, speed := range speeds {
		all += speed
	}
	fastest := slices.Max(speeds)
	for rank, speed := range speeds {
		if speed < fastest/slower && shareOf(int64(strips), speed, all) < fewStrips {
			speeds[rank] = 0
		}
	}
	return speeds
}

// poll returns a number from each engine.
func (e *Engine) poll(own int64) ([]int64, error) {
	all := make([]int64, e.Layout.Engines)
	all[e.Rank] = own
	send := func(peer int) error {
		_, err := e.Peers.To(peer).Write(raw.Bytes([]int64{own}))
		return err
	}
	receive := func(peer int) error {
		_, err := io.ReadFull(e.Peers.From(peer), raw.Bytes(all[peer:][:1]))
		return err
	}
	return all, e.together(append(e.forPeers(send), e.forPeers(receive)...)...)
}

// trial returns the pairs that this engine tests in a second, unless its card fails. All threads
// test one tile of the job, twice as often in each round, until a round is long enough to time.
func (j *joiner) trial(ctx context.Context) (speed int64, whole bool, err error) {
	const longEnough, mostShare = 50 * time.Millisecond, 64
	ends, strips := []int{0, min(1, j.strips-1)}, make([]*graph.Strip, 2)
	whole, err = j.withTester(ctx, len(strips), func(ctx context.Context, _, i int) (err error) {
		strips[i], err = j.prepare(ctx, ends[i])
		return err
	})
	if !whole {
		return 0, false, err
	}
	defer releaseAll(j.tester, strips)
	most := j.openPairs() / mostShare
	for tiles := []graph.Tile{{A: strips[0], B: strips[1]}}; ; tiles = append(tiles, tiles...) {
		start, pairs := time.Now(), int64(j.Threads*len(tiles))*int64(j.span(ends[0]).Len())*int64(j.span(ends[1]).Len())
		whole, err = j.withTester(ctx, j.Threads, func(ctx context.Context, thread, _ int) error {
			return j.tester.pairs(ctx, thread, tiles, func(int, []graph.Pair) error { return nil })
		})
		// A card's first round also makes its buffers.
		warm := j.card == nil || len(tiles) > 1
		if took := time.Since(start); !whole || warm && (took >= longEnough || pairs >= most) {
			return 1 + int64(float64(pairs)/max(took, time.Microsecond).Seconds()), whole, err
		}
	}
}
