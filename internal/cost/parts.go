package cost

import (
	"math"

	"github.com/geospec/geospec/pkg/graph"
)

// framing is the size of a full Ethernet frame over that of its TCP payload.
const framing = 1514.0 / 1448

// Limit is what keeps a job from going faster, or from running.
type Limit string

// The limits.
const (
	Memory     Limit = "memory"
	Pairs      Limit = "pairs"
	Edges      Limit = "edges"
	Vectors    Limit = "vectors"
	Entries    Limit = "entries"
	Rows       Limit = "rows"
	Bytes      Limit = "bytes"
	Link       Limit = "link"
	RoundTrips Limit = "round trips"
)

// Part is the time that goes on one thing.
type Part struct {
	Limit   Limit   `json:"limit"`
	Seconds float64 `json:"predicted_seconds"`
}

// Network is what lies between the workers.
type Network struct {
	Link    float64 // bits a second, for each worker
	Latency float64 // seconds there and back, on top of [Costs.RoundTrip]
}

// Parts returns where the time goes in building a job's graph, and in solving.
func (c Costs) Parts(job Job, net Network) (building, solving []Part) {
	// An edge reaches each of its owners as two 16-bit numbers, unless that owner found it.
	const edgeBytes = 4
	w, workers := job.Work(), float64(job.Workers)
	onWire := func(bytes float64) float64 { return 8 * framing * bytes / net.Link }

	routed := edgeBytes * job.Entries / workers * (workers - 1) / workers
	building = overlap(onWire(routed), math.Inf(1),
		Part{Pairs, c.Pair * w.Pairs}, Part{Edges, c.Edge * w.Edges}, Part{Vectors, c.Vector * w.Vectors})

	// Only a worker that is a group by itself, and takes a panel at a time, multiplies while it receives.
	groups, _ := job.groups()
	stages := 1
	if panels := graph.PanelCount(job.N); groups == job.Workers && !graph.BandsPay(job.Entries/float64(job.N), panels) {
		stages = panels
	}
	_, received := job.Exchanged()
	solving = overlap(onWire(received), float64(stages),
		Part{Entries, c.Entry*w.Entries + c.Visit*w.Visits}, Part{Bytes, c.Byte * w.Bytes})

	// In a step the workers add up about so many small results among themselves. A product's
	// operand then travels one way, and its sums once for each other member of a group.
	const totals = 3
	delays := job.RoundTrips * levels(job.Workers)
	if workers > 1 && job.RoundTrips > 0 {
		delays += job.Products * (totals*levels(job.Workers) + workers/float64(groups)/2)
	}
	return building, append(solving,
		Part{Rows, c.RowColumn * w.Rows}, Part{RoundTrips, c.RoundTrip*w.Trips + c.Fanout*w.Fanout + net.Latency*delays})
}

// overlap pipelines a transfer with some computing, in so many stages. The slower of the
// two takes all its time, and the faster only that of one stage.
func overlap(transfer, stages float64, computing ...Part) []Part {
	if transfer <= Total(computing) {
		return append(computing, Part{Link, transfer / stages})
	}
	for i := range computing {
		computing[i].Seconds /= stages
	}
	return append(computing, Part{Link, transfer})
}

// Total returns the seconds of some parts.
func Total(parts []Part) (seconds float64) {
	for _, part := range parts {
		seconds += part.Seconds
	}
	return seconds
}
