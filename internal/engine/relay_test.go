package engine_test

import (
	"slices"
	"testing"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/pkg/linalg"
)

func TestAResultUsedInItsOwnBatchHasTheBitsOfOneThatCameBack(t *testing.T) {
	const n = 256*40 + 77
	run := func(layout engine.Layout, flush bool) []float64 {
		engines := newTeam(t, layout, 2)
		s := linalg.NewSpace(t.Context(), engines, 3)
		x, w := s.NewTall(11), s.New(3)
		for _, b := range append(x, w) {
			s.Random(b)
		}
		use := func(p *linalg.Pending) *linalg.Pending {
			if flush {
				_ = s.Flush() // the last reports any error
			}
			return p
		}
		sums := use(s.QueueColumnSums(w))
		parts := use(s.QueueGram(x, linalg.Tall{w}))
		s.MulAddFrom(linalg.Tall{w}, -0.3, x, parts)
		s.AddToRowsFrom(w, 0.7, sums)
		s.AddToRowsFrom(x[1], -0.1, sums)
		forms := use(s.QueueGram(x[1:], linalg.Tall{x[1], w}))
		s.ResidualsFrom(w, x[1], forms)
		if err := s.Flush(); err != nil {
			t.Fatal(err)
		}
		return slices.Concat(sums.Values, parts.Values, forms.Values, engines.read(t, w))
	}
	all := layouts(n)
	all["a deep tree"] = engine.Balance(n, 35, nil)
	want := run(all["lone"], true)
	for name, layout := range all {
		if !slices.Equal(run(layout, false), want) {
			t.Errorf("%s: the bits differ", name)
		}
	}
}
