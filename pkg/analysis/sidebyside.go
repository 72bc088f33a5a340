package analysis

import (
	"errors"
	"slices"

	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

// An r that hides a graph's small components from the eigenvectors is too large for the rest. So
// each component is embedded by itself, with its own r, and they are placed side by side.

// leadingShare is the share of the vertices from which a component has a say in an
// automatic dimension.
const leadingShare = 1.0 / 8

// collage is an embedding of several components, each in the unit square until they are arranged.
type collage struct {
	s              *linalg.Space
	g              Graph
	opts           EmbedOptions
	labels, inside linalg.Block

	points   linalg.Tall
	shown    *Embedding // the component that the result describes: the first of the most dimensions
	largest  frame
	evidence evidence
}

func (e *Embedding) sideBySide(s *linalg.Space, g Graph, opts EmbedOptions) error {
	c := &collage{s: s, g: g, opts: opts, labels: s.New(1), inside: s.New(1)}
	defer s.Free(c.labels, c.inside)
	s.Components(c.labels)
	joined := g.Components - int(g.Stats.Isolated)
	first, err := c.addLeading(joined)
	if err != nil {
		return err
	}
	if err := c.addOthers(first, joined); err != nil {
		return err
	}
	s.Arrange(c.points, c.labels, joined)
	c.largest.undo(s, c.points)

	*e = *c.shown
	dim := c.points.Columns()
	e.Points, e.Values = c.points, padded(e.Values, dim)
	c.evidence.report(e)
	return nil
}

// padded returns so many of the values, with zeros after the last.
func padded(values []float64, count int) []float64 {
	all := make([]float64, count)
	copy(all, values)
	return all
}

// addLeading embeds the largest component, and any others that decide the dimension. It
// returns how many they are.
func (c *collage) addLeading(joined int) (count int, err error) {
	for ; count == 0 || c.opts.Dim == 0 && count < joined && !c.opts.expired(); count++ {
		c.s.Indicators(linalg.Tall{c.inside}, c.labels, count)
		rows, err := c.s.ColumnSums(c.inside)
		if err != nil || count > 0 && rows[0] < leadingShare*float64(c.s.Rows()) {
			return count, err
		}
		if err := c.add(); err != nil {
			return count, err
		}
	}
	return count, nil
}

// addOthers has the engines embed the components from first up to end, and then embeds
// those that are too large for one engine.
func (c *collage) addOthers(first, end int) error {
	s := c.s
	if first == end || c.timeIsUp() {
		return nil
	}
	skipped := s.New(1)
	defer s.Free(skipped)
	c.opts.Dim = c.points.Columns()
	task := Apart{Control: c.opts.Control, Dim: c.opts.Dim}
	task.Room = task.RoomFor(s.Rows(), float64(c.g.Stats.Entries))
	results, err := s.Apart(c.points, skipped, c.labels, first, end, task.operand())
	if err != nil {
		return err
	}
	for c.evidence.merge(results); ; {
		label, err := s.ColumnPeak(skipped)
		if err != nil || label[0] == 0 || c.timeIsUp() {
			return err
		}
		s.Indicators(linalg.Tall{c.inside}, c.labels, int(label[0]))
		s.Axpby(skipped, -label[0], c.inside, 1, skipped)
		if err := c.add(); err != nil {
			return err
		}
	}
}

// timeIsUp is asked before more components are embedded, and records it if they cannot be.
func (c *collage) timeIsUp() bool {
	if !c.opts.expired() {
		return false
	}
	c.evidence.merge(outOfTime(0))
	return true
}

// add embeds the component that inside marks, by solves over all the rows.
func (c *collage) add() error {
	s := c.s
	e, err := embedPart(s, c.g, c.opts, &c.inside)
	if errors.Is(err, eigen.ErrNoTime) && c.shown != nil {
		c.evidence.merge(outOfTime(0))
		return nil
	} else if err != nil {
		return err
	}
	f, err := fit(s, e.Points)
	if err != nil {
		return err
	}
	have, dim := c.points.Columns(), max(c.opts.Dim, len(e.Values))
	if have == 0 {
		c.points, c.shown, c.largest = s.NewTall(dim), e, f
		c.opts.Progress = nil // which describes one run of iterations
	} else if dim > have {
		c.points, c.shown = s.Replace(c.points, leadingColumns(have, dim), linalg.BlockWidth), e
	}
	if e.Search != nil && e.Search.Found && !c.shown.Search.Found && dim == c.points.Columns() {
		c.shown = e
	}
	for _, b := range e.Points {
		s.ScaleRows(b, c.inside, b)
	}
	s.MulAdd(c.points, 1, e.Points, leadingColumns(len(e.Values), c.points.Columns()))
	s.Free(e.Points...)
	c.evidence.merge(evidenceOf(e, len(e.Values)))
	return nil
}

// frame is the smallest square around the first two coordinates of some points.
type frame struct {
	centre []float64 // as wide as the first block
	side   float64
}

// fit moves and scales points into the unit square around the origin, and returns where they
// were. Rows of zeros do not disturb it, since a coordinate takes both signs.
func fit(s *linalg.Space, points linalg.Tall) (frame, error) {
	b := points[0]
	peaks, err := s.ColumnPeak(b)
	if err != nil {
		return frame{}, err
	}
	// With its peak added, the largest magnitude of a column shows its largest value.
	shifted := s.New(b.Width)
	defer s.Free(shifted)
	var reach [2][]float64
	for i, sign := range []float64{1, -1} {
		s.Scale(shifted, sign, b)
		s.AddToRows(shifted, peaks)
		if reach[i], err = s.ColumnPeak(shifted); err != nil {
			return frame{}, err
		}
	}
	f := frame{centre: make([]float64, b.Width)}
	for j := range min(b.Width, pictureDim) {
		high, low := reach[0][j]-peaks[j], peaks[j]-reach[1][j]
		f.centre[j], f.side = (high+low)/2, max(f.side, high-low)
	}
	back := slices.Clone(f.centre)
	for j := range back {
		back[j] = -back[j]
	}
	s.AddToRows(b, back)
	for _, b := range points {
		s.Scale(b, 1/f.side, b)
	}
	return f, nil
}

// undo takes the unit square back to the frame.
func (f frame) undo(s *linalg.Space, points linalg.Tall) {
	for _, b := range points {
		s.Scale(b, f.side, b)
	}
	s.AddToRows(points[0], padded(f.centre, points[0].Width))
}
