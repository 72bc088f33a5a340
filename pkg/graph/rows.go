package graph

import (
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// Rows is one shard of a matrix, stored for products. Its entries are grouped
// by column panel, so that a product reads one panel of its operand at a time.
// An unweighted entry takes 2 bytes, and each row takes 4 more for every panel
// in which it has entries.
type Rows struct {
	First, Count int

	tiles   tiles
	runs    []kernel.Run
	cols    []uint16
	weights []float64

	arranged bool
}

// NewRows stores the rows of one shard. Its loops do not branch on where a run ends,
// which in a sparse graph no processor can predict.
func NewRows(c CSR) *Rows {
	r := &Rows{First: c.First, Count: c.Len()}
	cursors := countPanels(c)
	var end tile
	for panel, size := range cursors {
		end.panel = panel
		if cursors[panel] = end; size.run > 0 {
			r.tiles = append(r.tiles, end)
		}
		end.run += size.run
		end.entry += size.entry
	}
	r.tiles = r.tiles.closed(end)

	r.runs, r.cols = make([]kernel.Run, end.run), make([]uint16, end.entry)
	if c.Weights != nil {
		r.weights = make([]float64, end.entry)
	}
	var ends []uint32
	shifts := make([]int, len(cursors))
	for row := range c.Len() {
		cols, weights := c.Row(row)
		ends = runEnds(ends, cols)
		from := 0
		for _, end := range ends {
			panel, count := cols[from]/PanelSize, int(end)-from
			at := &cursors[panel]
			r.runs[at.run], shifts[panel] = kernel.Run{Row: uint16(row), Last: uint16(count - 1)}, at.entry-from
			at.run, at.entry, from = at.run+1, at.entry+count, int(end)
		}
		placeRuns(r.cols, cols, ends, shifts)
		for i, weight := range weights {
			r.weights[shifts[cols[i]/PanelSize]+i] = weight
		}
	}
	return r
}

// placeRuns copies a row's columns to their panels, each moved by its panel's shift. Long
// runs are copied whole. Inside [NewRows] the loops would keep their values on the stack.
//
//go:noinline
func placeRuns(stored []uint16, cols, ends []uint32, shifts []int) {
	if len(cols) < searchedRun*len(ends) {
		for i, col := range cols {
			stored[shifts[col/PanelSize]+i] = uint16(col)
		}
		return
	}
	from := 0
	for _, end := range ends {
		run := cols[from:end]
		to := stored[shifts[run[0]/PanelSize]+from:][:len(run)]
		for i, col := range run {
			to[i] = uint16(col)
		}
		from = int(end)
	}
}

// countPanels returns the number of runs and of entries in each panel.
func countPanels(c CSR) []tile {
	var (
		counts []tile
		ends   []uint32
	)
	for row := range c.Len() {
		cols, _ := c.Row(row)
		if len(cols) == 0 {
			continue
		}
		if need := int(cols[len(cols)-1]/PanelSize) + 1; need > len(counts) {
			counts = append(counts, make([]tile, need-len(counts))...)
		}
		ends = runEnds(ends, cols)
		from := uint32(0)
		for _, end := range ends {
			at := &counts[cols[from]/PanelSize]
			at.run, at.entry, from = at.run+1, at.entry+int(end-from), end
		}
	}
	return counts
}

// runEnds returns where each run of a row ends, in the storage of ends.
func runEnds(ends, cols []uint32) []uint32 {
	if len(cols) == 0 {
		return ends[:0]
	}
	panels := int(cols[len(cols)-1]/PanelSize) + 1
	if len(cols) >= searchedRun*panels {
		ends = ends[:0]
		for at := 0; at < len(cols); {
			at += runLen(cols[at:])
			ends = append(ends, uint32(at))
		}
		return ends
	}
	ends = resized(ends, panels)
	n, previous := 0, cols[0]
	for i, col := range cols {
		ends[n] = uint32(i)
		n, previous = n+startsRun(previous, col), col
	}
	ends[n] = uint32(len(cols))
	return ends[:n+1]
}

// searchedRun is the mean length of runs from which searching for their ends beats a scan.
const searchedRun = 32

// runLen returns how many columns lie in the panel of the first, by a binary search whose
// steps do not branch.
func runLen(cols []uint32) int {
	last := 0
	for n := len(cols); n > 1; n -= n / 2 {
		last += n / 2 & (startsRun(cols[0], cols[last+n/2]) - 1)
	}
	return last + 1
}

// startsRun returns 1 if two columns lie in different panels, and otherwise 0.
func startsRun(previous, col uint32) int { return int(-((previous ^ col) / PanelSize) >> 31) }

// Entries returns the number of stored entries.
func (r *Rows) Entries() int { return len(r.cols) }

// HomeEntries returns the number of entries in the rows' own panel.
func (r *Rows) HomeEntries() int {
	from, to := r.tiles.bounds(r.First / PanelSize)
	return to.entry - from.entry
}

// Diagonal sets dst to the diagonal entries of the rows from vertex first on.
func (r *Rows) Diagonal(dst []float64, first int) {
	clear(dst)
	from, to := r.tiles.bounds(first / PanelSize)
	entry := from.entry
	for _, run := range r.runs[from.run:to.run] {
		vertex, count := r.First+int(run.Row), int(run.Last)+1
		if i := vertex - first; i >= 0 && i < len(dst) {
			if at, found := slices.BinarySearch(r.cols[entry:entry+count], uint16(vertex)); found {
				dst[i] = 1
				if r.weights != nil {
					dst[i] = r.weights[entry+at]
				}
			}
		}
		entry += count
	}
}

// CSR returns the rows as they were given.
func (r *Rows) CSR() CSR {
	c := CSR{First: r.First, Offsets: make([]int, r.Count+2), Cols: make([]uint32, len(r.cols))}
	if r.weights != nil {
		c.Weights = make([]float64, len(r.cols))
	}
	// Row i's cursor is Offsets[i+1], which ends up at the start of row i+1.
	for _, run := range r.runs {
		c.Offsets[int(run.Row)+2] += int(run.Last) + 1
	}
	for i := 2; i < len(c.Offsets); i++ {
		c.Offsets[i] += c.Offsets[i-1]
	}
	entry := 0
	for i, t := range r.tiles[:len(r.tiles)-1] {
		base := uint32(t.panel * PanelSize)
		for _, run := range r.runs[t.run:r.tiles[i+1].run] {
			at, count := &c.Offsets[int(run.Row)+1], int(run.Last)+1
			for k, col := range r.cols[entry : entry+count] {
				c.Cols[*at+k] = base + uint32(col)
			}
			if r.weights != nil {
				copy(c.Weights[*at:], r.weights[entry:entry+count])
			}
			*at += count
			entry += count
		}
	}
	c.Offsets = c.Offsets[:r.Count+1]
	return c
}
