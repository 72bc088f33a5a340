package graph

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/geospec/geospec/internal/kernel"
)

// Band is consecutive shards whose rows lie in one panel, with their entries listed by column.
// A product then reads its operand in order while the band's rows of the result stay in the
// cache. Where a row has few entries in each panel that is much faster than [Rows], and smaller:
// an unweighted entry takes 4 bytes. It serves only products, and [Band.Shards] undoes it.
type Band struct {
	first    int
	shards   []bandShard
	tiles    tiles
	entries  []kernel.Entry
	weights  []float64
	diagonal []int // the entries that lie on it, ascending
}

type bandShard struct {
	end      int // row, counted from the band's first
	weighted bool
}

// BandsPay reports whether rows that have so many entries each, scattered over so many
// panels, should be joined in bands.
func BandsPay(entries float64, panels int) bool {
	const fewEntries = 4 // in a row of a panel
	return panels > 1 && entries < fewEntries*float64(panels)
}

// source is a shard's tile.
type source struct {
	*Rows
	from, to tile
}

// NewBand copies shards.
func NewBand(shards []*Rows) *Band {
	b, total := &Band{first: shards[0].First}, 0
	var byPanel [][]source
	for _, r := range shards {
		b.shards, total = append(b.shards, bandShard{r.First + r.Count - b.first, r.weights != nil}), total+r.Entries()
		for i, t := range r.tiles[:len(r.tiles)-1] {
			if t.panel >= len(byPanel) {
				byPanel = append(byPanel, make([][]source, t.panel+1-len(byPanel))...)
			}
			byPanel[t.panel] = append(byPanel[t.panel], source{r, t, r.tiles[i+1]})
		}
	}
	words := make([]uint32, total) // in which an entry takes one store
	b.entries = unsafe.Slice((*kernel.Entry)(unsafe.Pointer(unsafe.SliceData(words))), total)
	if slices.ContainsFunc(b.shards, func(s bandShard) bool { return s.weighted }) {
		b.weights = make([]float64, total)
	}
	entry := 0
	for panel, sources := range byPanel {
		if len(sources) > 0 {
			b.tiles = append(b.tiles, tile{panel: panel, entry: entry})
			entry += b.fillTile(words, entry, sources)
		}
	}
	b.tiles = b.tiles.closed(tile{entry: entry})
	from, to := b.tiles.bounds(b.first / PanelSize)
	for i, e := range b.entries[from.entry:to.entry] {
		if b.first%PanelSize+int(e.Row) == int(e.Col) {
			b.diagonal = append(b.diagonal, from.entry+i)
		}
	}
	return b
}

// fillTile copies the shards' tiles of one panel, from an entry on, and returns how many entries
// they have. It is a counting sort by the high bits of the column, so each row keeps its
// order. Its loops do not branch on where a run ends.
func (b *Band) fillTile(words []uint32, entry int, sources []source) (count int) {
	const mostBucketBits, fewestEach = 13, 4
	for _, s := range sources {
		count += s.to.entry - s.from.entry
	}
	shift := (16 - min(bits.Len(uint(count/fewestEach)), mostBucketBits)) & 31
	places := make([]int, PanelSize>>shift)
	for _, s := range sources {
		for _, col := range s.cols[s.from.entry:s.to.entry] {
			places[uint32(col)>>shift]++
		}
	}
	for i, size := range places {
		places[i], entry = entry, entry+size
	}
	weights := b.weights
	for _, s := range sources {
		runs, offset := s.runs[s.from.run:s.to.run], uint16(s.First-b.first)
		next, done := 0, 0 // the run, and how much of it has been copied
		for e, col := range s.cols[s.from.entry:s.to.entry] {
			run, place := runs[next], &places[uint32(col)>>shift]
			at := *place
			words[at], *place = uint32(offset+run.Row)|uint32(col)<<16, at+1
			if weights != nil {
				if weights[at] = 1; s.weights != nil {
					weights[at] = s.weights[s.from.entry+e]
				}
			}
			more := (done - int(run.Last)) >> 63 // −1 unless the run ends here
			next, done = next+1+more, (done+1)&more
		}
	}
	return count
}

// Span implements [Multiplier].
func (b *Band) Span() (first, count int) { return b.first, b.shards[len(b.shards)-1].end }

// Prefetch implements [Multiplier]. A band's tiles are long enough to do without.
func (*Band) Prefetch(int) {}

// AddProduct implements [Multiplier].
func (b *Band) AddProduct(y []float64, first, end int, x func(panel int) Operand, terms Terms) {
	for i := b.tiles.find(first); b.tiles[i].panel < end; i++ {
		from, to, operand := b.tiles[i].entry, b.tiles[i+1].entry, x(b.tiles[i].panel)
		if terms == SquaredEntries && b.weights != nil {
			for k, e := range b.entries[from:to] {
				operand.addSquared(y, e.Row, e.Col, b.weights[from+k])
			}
			continue
		}
		if terms == OffDiagonal && b.tiles[i].panel == b.first/PanelSize {
			for _, skipped := range b.diagonal {
				operand.addEntries(y, b.entries[from:skipped], some(b.weights, from, skipped))
				from = skipped + 1
			}
		}
		operand.addEntries(y, b.entries[from:to], some(b.weights, from, to))
	}
}

// Shards returns the shards that the band was made of, and empties it.
func (b *Band) Shards() []*Rows {
	_, count := b.Span()
	c := CSR{First: b.first, Offsets: make([]int, count+2), Cols: make([]uint32, len(b.entries))}
	if b.weights != nil {
		c.Weights = make([]float64, len(b.entries))
	}
	// Row i's cursor is Offsets[i+1], which ends up at the start of row i+1.
	for _, e := range b.entries {
		c.Offsets[int(e.Row)+2]++
	}
	for i := 2; i < len(c.Offsets); i++ {
		c.Offsets[i] += c.Offsets[i-1]
	}
	for i, t := range b.tiles[:len(b.tiles)-1] {
		for k := t.entry; k < b.tiles[i+1].entry; k++ {
			at := &c.Offsets[int(b.entries[k].Row)+1]
			if c.Cols[*at] = uint32(t.panel*PanelSize) + uint32(b.entries[k].Col); c.Weights != nil {
				c.Weights[*at] = b.weights[k]
			}
			*at++
		}
	}
	shards, from := make([]*Rows, len(b.shards)), 0
	for i, s := range b.shards {
		rows := c.Slice(from, s.end)
		if !s.weighted {
			rows.Weights = nil
		}
		shards[i], from = NewRows(rows), s.end
	}
	*b = Band{}
	return shards
}
