package graph

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/geospec/geospec/internal/kernel"
)

// Flat is a copy of some shards for products whose whole operand is at hand. It joins them
// in bands, and lists a band's entries by column. A product then reads its operand in
// order while the band's rows of the result stay in the cache. Where a row has few entries
// in each panel that is much faster than [Rows], and it gives the same bits.
type Flat struct {
	bands   []band
	entries []kernel.Entry
	words   []uint32 // the same memory, in which an entry takes one store
	weights []float64
}

// band is consecutive shards whose rows lie in one panel.
type band struct {
	shards     []*Rows
	first, end int // rows
	entry      int // its first in the copy
	tiles      []bandTile
}

// bandTile is a band's entries in one panel.
type bandTile struct{ panel, count int }

// FlatPays reports whether products on n vertices with so many entries need a [Flat],
// unless most are [Rows.HomeEntries].
func FlatPays(n int, entries float64) bool {
	const fewEntries = 4 // in a row of a panel
	return n > PanelSize && entries < fewEntries*float64(n)*float64(PanelCount(n))
}

// FlatBytes returns about the size of a [Flat].
func FlatBytes(n int, entries float64, weighted bool) float64 {
	tiles := min(entries, float64(PanelCount(n))*float64(PanelCount(n)))
	if weighted {
		return 16*tiles + 12*entries
	}
	return 16*tiles + 4*entries
}

// NewFlat makes room for ascending shards, in about so many bands, or one for each panel.
// Each band must then be filled in. allocate returns a word for each entry.
func NewFlat(shards []*Rows, bands int, allocate func(count int) []uint32) *Flat {
	total := 0
	for _, r := range shards {
		total += r.Entries()
	}
	f := &Flat{words: allocate(total)}
	f.entries = unsafe.Slice((*kernel.Entry)(unsafe.Pointer(unsafe.SliceData(f.words))), total)
	share, entry := total/bands, 0
	for _, r := range shards {
		if len(f.bands) == 0 || !f.bands[len(f.bands)-1].takes(r, entry-share) {
			f.bands = append(f.bands, band{first: r.First, entry: entry})
		}
		b := &f.bands[len(f.bands)-1]
		b.shards, b.end, entry = append(b.shards, r), r.First+r.Count, entry+r.Entries()
	}
	if slices.ContainsFunc(shards, func(r *Rows) bool { return r.weights != nil }) {
		f.weights = make([]float64, total)
	}
	return f
}

// takes reports whether a shard can join the band, which is full if it began before an entry.
func (b *band) takes(r *Rows, entry int) bool {
	return b.entry >= entry && b.end == r.First && b.first/PanelSize == r.First/PanelSize
}

// Bands returns the number of bands. Different ones may be filled, or multiplied, at once.
func (f *Flat) Bands() int { return len(f.bands) }

// source is a shard's tile.
type source struct {
	*Rows
	from, to tile
}

// Fill copies one band, and reports whether it has entries on the diagonal.
func (f *Flat) Fill(number int) (diagonal bool) {
	b := &f.bands[number]
	var byPanel [][]source
	for _, r := range b.shards {
		for i, t := range r.tiles[:len(r.tiles)-1] {
			if t.panel >= len(byPanel) {
				byPanel = append(byPanel, make([][]source, t.panel+1-len(byPanel))...)
			}
			byPanel[t.panel] = append(byPanel[t.panel], source{r, t, r.tiles[i+1]})
		}
	}

	// A row adds its entries from its own panel on, wrapping round.
	own, entry := b.first/PanelSize, b.entry
	for step := range byPanel {
		panel := (min(own, len(byPanel)) + step) % len(byPanel)
		if len(byPanel[panel]) == 0 {
			continue
		}
		count := f.fillTile(entry, byPanel[panel], b.first)
		diagonal = diagonal || panel == own && slices.ContainsFunc(f.entries[entry:][:count], func(e kernel.Entry) bool {
			return b.first%PanelSize+int(e.Row) == int(e.Col)
		})
		b.tiles, entry = append(b.tiles, bandTile{panel, count}), entry+count
	}
	return diagonal
}

// fillTile copies a band's tiles of one panel, from an entry on, and returns how many entries
// they have. It is a counting sort by the high bits of the column, so each row keeps its
// order. Its loops do not branch on where a run ends.
func (f *Flat) fillTile(entry int, sources []source, firstRow int) (count int) {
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
	words, weights := f.words, f.weights
	for _, s := range sources {
		runs, offset := s.runs[s.from.run:s.to.run], uint16(s.First-firstRow)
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

// Product sets a band's rows of y to those of the product with x. Both have a row for
// every vertex.
func (f *Flat) Product(y, x []float64, width, number int) {
	b := &f.bands[number]
	y = y[b.first*width : b.end*width]
	clear(y)
	entry := b.entry
	for _, t := range b.tiles {
		end := entry + t.count
		var weights []float64
		if f.weights != nil {
			weights = f.weights[entry:end]
		}
		kernel.FlatProduct(y, x[t.panel*PanelSize*width:], width, f.entries[entry:end], weights)
		entry = end
	}
}
