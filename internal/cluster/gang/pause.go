package gang

import (
	"math"
	"time"

	"github.com/geospec/geospec/internal/cluster/admission"
)

// PauseCost returns what it would cost the job to leave its workers now. Any goroutine may ask.
//
// The cost is infinite until an attempt has passed the point at which the last one stopped,
// so that a job which is paused again and again still ends.
func (j *Job) PauseCost() admission.Cost {
	if cost := j.pauseCost.Load(); cost != nil {
		return *cost
	}
	return admission.Cost{Kept: math.Inf(1), Evicted: math.Inf(1)}
}

// priceJoin follows a report of progress in a join or a draw, which keep their finished pieces.
func (m *machine) priceJoin(share float64) {
	if m.graph != nil || m.Plan.Spec.GetGraph() != nil || share <= m.reached {
		return
	}
	if m.reached = share; m.warmUp == 0 {
		m.warmUp = time.Since(m.began)
	}
	m.price(m.warmUp.Seconds(), m.building+time.Since(m.began).Seconds())
}

// priceSolve comes at a safe point, from which a pause takes a checkpoint of so many bytes.
func (m *machine) priceSolve(bytes float64) {
	if !m.solving {
		if m.solving, m.warmUp = true, 0; m.base.GetOperations() > 0 {
			m.warmUp = time.Since(m.began)
		}
	}
	saving := m.pace.Expected(bytes, len(m.members))
	m.price(saving+max(saving, m.warmUp.Seconds()), m.rebuilding())
}

func (m *machine) price(kept, building float64) {
	if m.Plan.Joins() { // of which a long one is read back from the store
		building = min(building, m.pace.JoinInterval().Seconds())
	}
	m.pauseCost.Store(&admission.Cost{Kept: kept, Evicted: kept + building})
}
