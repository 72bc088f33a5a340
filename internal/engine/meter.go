package engine

import "sync/atomic"

// meter reports an engine's way through the tiles of one deal. The mean of the engines'
// reports is the share of the join that is done, however unequal their parts.
type meter struct {
	progress   func(share float64) // may be nil
	rowPairs   float64
	from, step float64 // the share at the deal, and what a pair's worth of work adds
	work       atomic.Int64
}

// newMeter takes this engine's rows of a deal, which has so many pairs in all.
func (j *joiner) newMeter(rows []row, open int64) *meter {
	m := &meter{progress: j.Progress}
	if j.card == nil { // with one, a row is worth another number of pairs
		m.rowPairs = j.RowPairs
	}
	var pairs, preparing float64
	for _, r := range rows {
		preparing += m.rowPairs * float64(j.span(r.strip).Len())
		for _, b := range r.others {
			pairs += float64(j.pairs(r.strip, b))
		}
	}
	whole := int64(j.Rows()) * int64(j.Rows()-1) / 2
	perPair := (1 - j.Sorting) / float64(max(1, whole))
	m.from = perPair * float64(whole-open)
	m.step = perPair * float64(j.Layout.Engines) * pairs / max(1, pairs+preparing)
	m.add(0)
	return m
}

func (m *meter) prepared(rows int) {
	if m.rowPairs > 0 {
		m.add(int64(m.rowPairs * float64(rows)))
	}
}

func (m *meter) add(pairs int64) {
	if work := m.work.Add(pairs); m.progress != nil {
		m.progress(m.from + m.step*float64(work))
	}
}
