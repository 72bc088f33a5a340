package scaling

import (
	"fmt"
	"slices"

	"github.com/geospec/geospec/internal/gpu"
	"github.com/geospec/geospec/pkg/graph"
)

// Card is the GPU that tests each predicted worker's pairs.
type Card struct {
	Name string  `json:"name"`
	Pair float64 `json:"pair_seconds"`
}

// card returns nil if the target's pairs are left to its threads.
func (m model) card(t Target) *Card {
	if !t.GPU || !m.base.allPairs() || !graph.CardTakes(m.D) {
		return nil
	}
	return &Card{gpu.MeasuredCard, gpu.PairSeconds(m.D)}
}

func (m Measurement) usedGPU() bool { return m.GPU != "" }

// onlyCardsTested reports whether the jobs that show the cost of a pair all used a GPU.
func (s Setup) onlyCardsTested(typical []Measurement) bool {
	builds := s.builds(typical)
	return len(builds) > 0 && !slices.ContainsFunc(builds, func(m Measurement) bool { return !m.usedGPU() })
}

// cardAssumption says what tests the predicted pairs, if the workers have cards.
func (r *Report) cardAssumption() string {
	switch {
	case r.Card != nil:
		return fmt.Sprintf("\nEach worker tests its pairs on one %s, at %.3g a second. That rate is built in, and not measured here.", r.Card.Name, 1/r.Card.Pair)
	case !r.Target.GPU:
		return ""
	case !r.Strong[0].allPairs():
		return "\nTheir GPUs stay idle, since the measured join searched an index."
	}
	return fmt.Sprintf("\nTheir GPUs stay idle, since a card takes no rows of %d coordinates.", r.Setup.D)
}

// cardWarnings says what GPUs in the measured jobs mean for the costs.
func (r *Report) cardWarnings() []string {
	i := slices.IndexFunc(r.Measurements, Measurement.usedGPU)
	if i < 0 {
		return nil
	}
	used := "Measured workers used a GPU (" + r.Measurements[i].GPU + "), so "
	if r.onlyCards {
		return []string{used + "a thread's cost of a pair is unknown, and the predictions are for workers with a card. " +
			"To predict for workers without one, measure workers that run with GEOSPEC_GPU=off."}
	}
	return []string{used + "a thread's cost of a pair comes only from the jobs that used none, and the graph's speed-ups may compare unlike workers."}
}
