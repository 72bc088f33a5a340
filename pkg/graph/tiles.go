package graph

import "slices"

// tile marks where a panel's runs and entries begin.
type tile struct{ panel, run, entry int }

// tiles has the panels that have entries, ascending, and then a sentinel.
type tiles []tile

// closed adds the sentinel, at which the last tile ends.
func (t tiles) closed(end tile) tiles {
	end.panel = MaxVertices / PanelSize
	return append(t, end)
}

// find returns the first tile that is not before a panel.
func (t tiles) find(panel int) int {
	i := min(panel, len(t)-1) // right if no earlier panel is empty
	if t[i].panel != panel {
		i, _ = slices.BinarySearchFunc(t[:i], panel, func(t tile, panel int) int { return t.panel - panel })
	}
	return i
}

// bounds returns where a panel's runs and entries begin and end.
func (t tiles) bounds(panel int) (from, to tile) {
	if i := t.find(panel); t[i].panel == panel {
		return t[i], t[i+1]
	}
	return tile{}, tile{}
}
