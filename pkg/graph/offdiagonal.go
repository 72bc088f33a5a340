package graph

import (
	"slices"

	"github.com/geospec/geospec/internal/kernel"
)

// AddOffDiagonalProduct is [Rows.AddProduct] without the diagonal. It skips those
// entries, since subtracting a heavy one afterwards would lose the rest of its row.
func (r *Rows) AddOffDiagonalProduct(y []float64, panel int, x []float64, width int) {
	if panel != r.First/PanelSize {
		r.AddProduct(y, panel, x, width)
		return
	}
	add := func(runs []kernel.Run, from, to int) {
		if from == to {
			return
		}
		var weights []float64
		if r.weights != nil {
			weights = r.weights[from:to]
		}
		kernel.Product(y, x, width, runs, r.cols[from:to], weights)
	}
	var part [1]kernel.Run
	addPart := func(row uint16, from, to int) {
		part[0] = kernel.Run{Row: row, Last: uint16(to - from - 1)}
		add(part[:], from, to)
	}

	// Whole runs wait from pending on, to share a call of the kernel.
	pending, last := r.bounds(panel)
	for i, entry := pending.run, pending.entry; i < last.run; i++ {
		run := r.runs[i]
		end := entry + int(run.Last) + 1
		if at, found := slices.BinarySearch(r.cols[entry:end], uint16(r.First+int(run.Row))); found {
			add(r.runs[pending.run:i], pending.entry, entry)
			addPart(run.Row, entry, entry+at)
			addPart(run.Row, entry+at+1, end)
			pending.run, pending.entry = i+1, end
		}
		entry = end
	}
	add(r.runs[pending.run:last.run], pending.entry, last.entry)
}
