package graph

import (
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// Flat is a copy of some shards without their panels, for products whose whole operand
// is at hand. Where a row has few entries in each panel it is much faster than [Rows],
// whose products are then mostly reading and writing their result. It gives the same bits.
type Flat struct {
	rows    []kernel.FlatRow // by shard, and within one by length
	cols    []uint32
	weights []float64

	shards []*Rows
	starts []flatStart // by shard, then the end
}

// flatStart marks where a shard's rows and entries begin.
type flatStart struct{ row, entry int }

// FlatPays reports whether products on n vertices with so many entries need a [Flat].
func FlatPays(n int, entries float64) bool {
	const fewEntries = 4 // in a row of a panel
	panels := (n + PanelSize - 1) / PanelSize
	return panels > 1 && entries < fewEntries*float64(n)*float64(panels)
}

// FlatBytes returns the size of a [Flat].
func FlatBytes(n int, entries float64, weighted bool) float64 {
	if weighted {
		return 8*float64(n) + 12*entries
	}
	return 8*float64(n) + 4*entries
}

// NewFlat makes room for shards, each of which must then be filled in. allocate
// returns storage for columns.
func NewFlat(shards []*Rows, allocate func(count int) []uint32) *Flat {
	f := &Flat{shards: shards, starts: make([]flatStart, len(shards)+1)}
	var end flatStart
	for i, r := range shards {
		end = flatStart{end.row + r.Count, end.entry + r.Entries()}
		f.starts[i+1] = end
	}
	f.rows, f.cols = make([]kernel.FlatRow, end.row), allocate(end.entry)
	if slices.ContainsFunc(shards, func(r *Rows) bool { return r.weights != nil }) {
		f.weights = make([]float64, end.entry)
	}
	return f
}

// Fill copies one shard, and reports whether it has entries on the diagonal. Different
// shards may be filled at once.
func (f *Flat) Fill(shard int) (diagonal bool) {
	r, start := f.shards[shard], f.starts[shard]
	cursors := make([]int, r.Count) // at first the rows' lengths
	for _, run := range r.runs {
		cursors[run.Row] += int(run.Last) + 1
	}
	rows := f.rows[start.row:][:r.Count]
	orderByLength(rows, cursors, r.First)
	entry := start.entry
	for _, row := range rows {
		cursors[int(row.Row)-r.First] = entry
		entry += int(row.Count)
	}

	// A row adds its entries from its own panel on, wrapping round.
	count := len(r.tiles) - 1
	own := slices.IndexFunc(r.tiles, func(t tile) bool { return t.panel >= r.First/PanelSize })
	for step := range count {
		t := (own + step) % count
		f.fillTile(r, r.tiles[t], r.tiles[t+1], cursors)
	}
	entry = start.entry
	for _, row := range rows {
		diagonal = diagonal || slices.Contains(f.cols[entry:][:row.Count], row.Row)
		entry += int(row.Count)
	}
	return diagonal
}

// fillTile appends a tile's entries to their rows. Its loop does not branch on where a
// run ends.
func (f *Flat) fillTile(r *Rows, from, to tile, cursors []int) {
	runs, cols, base := r.runs[from.run:to.run], f.cols, uint32(from.panel*PanelSize)
	next, done := 0, 0 // the run, and how much of it has been copied
	for e, col := range r.cols[from.entry:to.entry] {
		run := runs[next]
		at := cursors[run.Row]
		cols[at], cursors[run.Row] = base+uint32(col), at+1
		if r.weights != nil {
			f.weights[at] = r.weights[from.entry+e]
		} else if f.weights != nil {
			f.weights[at] = 1
		}
		more := (done - int(run.Last)) >> 63 // −1 unless the run ends here
		next, done = next+1+more, (done+1)&more
	}
}

// orderByLength lists rows so that a processor can predict where they end. It is a
// counting sort, in which all long rows are alike.
func orderByLength(rows []kernel.FlatRow, lengths []int, first int) {
	const long = 64
	var places [long + 2]int
	for _, length := range lengths {
		places[min(length, long)+1]++
	}
	for i := range long {
		places[i+1] += places[i]
	}
	for i, length := range lengths {
		place := &places[min(length, long)]
		rows[*place] = kernel.FlatRow{Row: uint32(first + i), Count: uint32(length)}
		*place++
	}
}

// Product sets the rows of y in the shards from first up to end to those of the product
// with x. Both have a row for every vertex.
func (f *Flat) Product(y, x []float64, width, first, end int) {
	from := f.starts[first]
	var weights []float64
	if f.weights != nil {
		weights = f.weights[from.entry:]
	}
	kernel.FlatProduct(y, x, width, f.rows[from.row:f.starts[end].row], f.cols[from.entry:], weights)
}
