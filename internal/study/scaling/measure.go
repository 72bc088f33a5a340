package scaling

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"google.golang.org/protobuf/proto"

	"github.com/geospec/geospec/client"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// tidyTimeout bounds the removal of a job after an interruption.
const tidyTimeout = 2 * time.Second

// Measurement is one run of a job.
type Measurement struct {
	Job
	Threads int    `json:"threads"`       // over all workers
	Digest  string `json:"digest"`        // of the result, without its timings and its run
	GPU     string `json:"gpu,omitempty"` // the cards that tested any of its pairs

	GraphSeconds      float64 `json:"graph_seconds"`
	SolveSeconds      float64 `json:"solve_seconds"`
	ProductSeconds    float64 `json:"product_seconds"`    // a part of solving, with the exchange: the mean worker's
	CheckpointSeconds float64 `json:"checkpoint_seconds"` // another part

	Pairs      float64 `json:"pairs_tested"`
	Entries    float64 `json:"entries"`
	Products   float64 `json:"products"`
	Columns    float64 `json:"product_columns"`
	RoundTrips float64 `json:"round_trips"`
	BytesSent  float64 `json:"bytes_sent"`
	SolveBytes float64 `json:"solve_bytes"` // that the mean worker received while solving

	// The furthest that a worker's bytes while solving were from the mean's, and the most pairs
	// that one tested above the mean, as shares of those.
	BytesOff  float64 `json:"bytes_off"`
	PairsOver float64 `json:"pairs_over"`
}

func (j Job) String() string {
	return fmt.Sprintf("the %s job with n = %s on %s", j.Series, comma(j.N), english.Plural(j.Workers, "worker", ""))
}

// Summarize reads the counters of a job that ran on a cluster.
func Summarize(series Series, result *geospecv1.Result) (Measurement, error) {
	run, timings := result.GetRun(), result.GetTimings()
	m := Measurement{
		Job:     Job{series, int(result.GetGraph().GetVertices()), int(run.GetWorkers())},
		Threads: int(run.GetThreads()), GraphSeconds: timings.GetGraphSeconds(), SolveSeconds: timings.GetSolveSeconds(),
		CheckpointSeconds: run.GetCheckpointSeconds(), Pairs: float64(run.GetPairsTested()), Products: float64(run.GetProducts()),
		Columns: float64(run.GetProductColumns()), RoundTrips: float64(run.GetRoundTrips()), BytesSent: float64(run.GetBytesSent()),
		GPU: run.GetGpu(),
	}
	for _, share := range run.GetShares() {
		m.Entries += float64(share.GetEntries())
		m.ProductSeconds += share.GetPassSeconds() / float64(m.Workers)
		m.SolveBytes += float64(share.GetSolveBytesReceived()) / float64(m.Workers)
		if m.Pairs > 0 {
			m.PairsOver = max(m.PairsOver, float64(share.GetPairsTested())*float64(m.Workers)/m.Pairs-1)
		}
	}
	for _, share := range run.GetShares() {
		if m.SolveBytes > 0 {
			m.BytesOff = max(m.BytesOff, math.Abs(float64(share.GetSolveBytesReceived())/m.SolveBytes-1))
		}
	}
	answer := proto.CloneOf(result)
	answer.Timings, answer.Run = nil, nil
	bytes, err := proto.MarshalOptions{Deterministic: true}.Marshal(answer)
	sum := sha256.Sum256(bytes)
	m.Digest = hex.EncodeToString(sum[:16])
	return m, err
}

// Cluster runs a job on exactly so many workers.
type Cluster interface {
	Run(ctx context.Context, spec *geospecv1.JobSpec, workers int) (*geospecv1.Result, error)
}

// Measure runs the jobs in turn, again and again, so that drift in the machines hits all
// alike. It fails if two runs of one spec differ. done is told of each run.
func Measure(ctx context.Context, cluster Cluster, s Setup, done func(m Measurement, count, of int)) ([]Measurement, error) {
	var all []Measurement
	jobs := slices.Repeat(s.jobs(), s.Repeats)
	for _, j := range jobs {
		m, err := measureOne(ctx, cluster, s, j)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j, err)
		}
		all = append(all, m)
		if err := sameBits(all); err != nil {
			return nil, err
		}
		done(m, len(all), len(jobs))
	}
	return all, nil
}

func measureOne(ctx context.Context, cluster Cluster, s Setup, j Job) (Measurement, error) {
	result, err := cluster.Run(ctx, s.spec(j), j.Workers)
	switch run := result.GetRun(); {
	case err != nil:
		return Measurement{}, err
	case run.GetRecoveries() > 0 || int(run.GetWorkers()) != j.Workers:
		return Measurement{}, errors.New("its workers changed while it ran, so its time means nothing")
	}
	return Summarize(j.Series, result)
}

func sameBits(all []Measurement) error {
	first := map[Job]Measurement{}
	for _, m := range all {
		spec := Job{Series: m.Series, N: m.N}
		if other, seen := first[spec]; !seen {
			first[spec] = m
		} else if other.Digest != m.Digest {
			return fmt.Errorf("%s gave other bits than it did on %d", m.Job, other.Workers)
		}
	}
	return nil
}

// Remote is a [Cluster] behind its API, on which it leaves no job.
type Remote struct {
	API     *client.Client
	Threads int                  // the most on each worker; 0 leaves it to them
	Changed func(*geospecv1.Job) // may be nil
	Left    func(id string, cause error)
}

// Run implements [Cluster]. A solver that stops short is no failure, as its work is counted.
func (r Remote) Run(ctx context.Context, spec *geospecv1.JobSpec, workers int) (*geospecv1.Result, error) {
	last, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(tidyTimeout, done) })()
	created, err := r.API.Submit(last, spec, &geospecv1.Placement{
		MinWorkers: uint32(workers), MaxWorkers: uint32(workers), Threads: uint32(r.Threads), DiscardArrays: true, NoReuse: true,
	})
	if err != nil {
		return nil, err
	}
	id := created.GetId()
	finished, err := r.API.Wait(ctx, id, r.Changed)
	if finished == nil {
		_, _ = r.API.Cancel(last, id) // if it has not ended, deleting it fails
	}
	if err := r.API.Delete(last, id); err != nil {
		r.Left(id, err)
	}
	if finished.GetResult() == nil {
		return nil, err
	}
	return finished.GetResult(), nil
}

// medians returns one measurement for each job, with the median of each time. It names a
// GPU if any run of the job used one.
func medians(all []Measurement) (typical []Measurement) {
	for _, m := range all {
		if slices.ContainsFunc(typical, func(t Measurement) bool { return t.Job == m.Job }) {
			continue
		}
		repeats := Repeats(all, m.Job)
		for _, r := range repeats {
			m.GPU = cmp.Or(m.GPU, r.GPU)
		}
		m.GraphSeconds = Median(repeats, func(r Measurement) float64 { return r.GraphSeconds })
		m.SolveSeconds = Median(repeats, func(r Measurement) float64 { return r.SolveSeconds })
		m.ProductSeconds = Median(repeats, func(r Measurement) float64 { return r.ProductSeconds })
		m.CheckpointSeconds = Median(repeats, func(r Measurement) float64 { return r.CheckpointSeconds })
		typical = append(typical, m)
	}
	return typical
}

// Repeats returns the runs of one job.
func Repeats(all []Measurement, j Job) []Measurement {
	return slices.DeleteFunc(slices.Clone(all), func(m Measurement) bool { return m.Job != j })
}

// Median returns that of a figure over some runs.
func Median(runs []Measurement, figure func(Measurement) float64) float64 {
	values := make([]float64, len(runs))
	for i, m := range runs {
		values[i] = figure(m)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// restSeconds is the part of solving that goes on dense row work and round trips.
func (m Measurement) restSeconds() float64 {
	return max(0, m.SolveSeconds-m.ProductSeconds-m.CheckpointSeconds)
}

// crowded reports whether a job's threads outnumbered the cores.
func (s Setup) crowded(m Measurement) bool { return s.Cores > 0 && m.Threads > s.Cores }
