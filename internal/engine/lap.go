package engine

import (
	"io"
	"sort"
	"time"

	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/graph"
)

// A pull's points are too wide for an engine to hold its whole range of them, as it does for a
// product, so they stream past a panel at a time.
//
// A row meets the panels in order from its own, wrapping round. So a pull
// makes one lap from the engine's first panel, in which rows join as the lap
// passes them, and then goes on until the last rows to join have come full circle.
// Panels met twice are kept in between. With contiguous shards those are the
// engine's own, and every other panel passes through one buffer.
//
// Each engine sends its rows to each peer in the order of that peer's lap. Sending
// waits for nothing but the reader, so the exchange cannot deadlock.

// lap is an engine's side of that, from one pull to the next.
type lap struct {
	*Engine
	spans [][]Span // by panel
	start []int    // by engine: its first panel
	last  int      // this engine's last panel

	width   int       // of a point
	points  []float32 // those owned
	kept    [][]float32
	passing []float32
}

func (e *Engine) newLap(width int) *lap {
	count := graph.PanelCount(e.Rows())
	l := &lap{
		Engine: e, spans: make([][]Span, count), start: make([]int, e.Layout.Engines),
		width: width, points: allocateOf[float32](e.rows * width), kept: make([][]float32, count),
	}
	seen := make([]bool, e.Layout.Engines)
	for _, span := range e.Layout.Spans(graph.PanelSize) {
		panel := span.First / graph.PanelSize
		l.spans[panel] = append(l.spans[panel], span)
		if !seen[span.Owner] {
			seen[span.Owner], l.start[span.Owner] = true, panel
		}
		if span.Owner == e.Rank {
			l.last = panel
		}
	}
	return l
}

// run shows each owned shard every panel of the points.
func (l *lap) run(visit func(panel int, points []float32, shards []shard) error) error {
	defer l.inPasses.add(time.Now())
	return l.together(append(l.forPeers(l.send), func() error {
		count, start := len(l.spans), l.start[l.Rank]
		held := make([][]float32, count)
		for step := start; step < max(l.last, start)+count; step++ {
			var err error
			panel := step % count
			if step < start+count {
				held[panel], err = l.gather(panel)
			}
			if err == nil { // rows of panel p are at work from step p to step p+count−1
				err = visit(panel, held[panel], l.shards[l.shardsBefore(step-count+1):l.shardsBefore(step+1)])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})...)
}

func (l *lap) own(span Span) []float32 {
	return l.points[l.localRow(span.First)*l.width:][:span.Len()*l.width]
}

func (l *lap) send(peer int) error {
	for step := range l.spans {
		for _, span := range l.spans[(l.start[peer]+step)%len(l.spans)] {
			if span.Owner != l.Rank {
				continue
			}
			if _, err := l.Peers.To(peer).Write(raw.Bytes(l.own(span))); err != nil {
				return err
			}
		}
	}
	return nil
}

// shardsBefore counts the owned shards whose rows lie before a panel.
func (e *Engine) shardsBefore(panel int) int {
	return sort.Search(len(e.shards), func(i int) bool { return e.shards[i].first >= panel*graph.PanelSize })
}

// gather returns one panel, from this engine and its peers.
func (l *lap) gather(panel int) ([]float32, error) {
	spans := l.spans[panel]
	if len(spans) == 1 && spans[0].Owner == l.Rank {
		return l.own(spans[0]), nil
	}
	buffer := &l.passing
	if panel >= l.start[l.Rank] && panel < l.last {
		buffer = &l.kept[panel]
	}
	if *buffer == nil {
		*buffer = allocateOf[float32](min(graph.PanelSize, l.Rows()) * l.width)
	}
	base := panel * graph.PanelSize
	for _, span := range spans {
		dst := (*buffer)[(span.First-base)*l.width:][:span.Len()*l.width]
		if span.Owner == l.Rank {
			copy(dst, l.own(span))
			continue
		}
		start := time.Now()
		if _, err := io.ReadFull(l.Peers.From(span.Owner), raw.Bytes(dst)); err != nil {
			return nil, err
		}
		l.waited.add(start)
	}
	return (*buffer)[:(spans[len(spans)-1].End-base)*l.width], nil
}
