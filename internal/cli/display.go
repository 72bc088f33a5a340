package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/geospec/geospec/internal/dataset"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// The phases that take place in the client.
const (
	phaseRead   = "read"
	phaseUpload = "upload"
)

var phaseTitles = map[string]string{
	phaseRead:      "reading the file",
	phaseUpload:    "uploading",
	job.PhaseGraph: "building the graph",
	job.PhaseSolve: "solving",
	job.PhaseWrite: "writing arrays",
}

const (
	barSteps    = 1000
	barWidth    = 30
	followEvery = 100 * time.Millisecond

	// A log gets a line for each tenth of a phase, but no more often than this.
	logEvery = 500 * time.Millisecond
)

// display shows progress: as a moving bar on a terminal, and otherwise as
// occasional lines. It is safe for concurrent use.
type display struct {
	mu     sync.Mutex
	out    io.Writer
	bars   *mpb.Progress // nil unless on a terminal
	bar    *mpb.Bar
	detail atomic.Value // a string, which the bar reads as it draws
	closed bool

	phase, reason string
	started       time.Time // the attempt whose progress was last shown
	loggedAt      time.Time
	loggedTenth   int
}

func newDisplay(out *os.File) *display {
	d := &display{out: out, loggedAt: time.Now()}
	d.detail.Store("")
	if term.IsTerminal(int(out.Fd())) {
		d.bars = mpb.New(mpb.WithOutput(out), mpb.WithWidth(barWidth), mpb.WithRefreshRate(followEvery))
	}
	return d
}

func (d *display) progress(p *geospecv1.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return
	}
	title, detail := cmp.Or(phaseTitles[p.GetPhase()], p.GetPhase()), ""
	if p.GetIteration() > 0 {
		detail = fmt.Sprintf("  iteration %d", p.GetIteration())
	}
	if p.Residual != nil {
		detail += fmt.Sprintf(", residual %.1e", p.GetResidual())
	}
	if p.Objective != nil {
		detail += fmt.Sprintf(", objective %.9g", p.GetObjective())
	}
	if p.Gap != nil {
		detail += fmt.Sprintf(", gap %.1e", p.GetGap())
	}
	if d.phase != p.GetPhase() {
		d.phase, d.loggedTenth = p.GetPhase(), -1
		d.startBar(title)
	}
	if d.bar != nil {
		d.detail.Store(detail)
		d.bar.SetCurrent(int64(p.GetFraction() * barSteps))
		return
	}
	fraction := min(max(p.GetFraction(), 0), 1)
	if since := time.Since(d.loggedAt); since >= logEvery && (int(10*fraction) != d.loggedTenth || since >= time.Minute) {
		d.loggedAt, d.loggedTenth = time.Now(), int(10*fraction)
		fmt.Fprintf(d.out, "%-18s [%-*s] %3.0f %%%s\n", title, barWidth, strings.Repeat("=", int(fraction*barWidth)), 100*fraction, detail)
	}
}

func (d *display) startBar(title string) {
	if d.bars == nil {
		return
	}
	d.dropBar()
	d.bar = d.bars.AddBar(barSteps+1, // so that it is dropped, not completed
		mpb.PrependDecorators(decor.Name(fmt.Sprintf("%-19s", title))),
		mpb.AppendDecorators(decor.Percentage(), decor.Any(func(decor.Statistics) string { return fmt.Sprint(d.detail.Load()) })))
}

func (d *display) dropBar() {
	if d.bar != nil {
		d.bar.Abort(true)
		d.bar = nil
	}
}

// job shows the state of a job on a cluster.
func (d *display) job(j *geospecv1.Job) {
	if j.GetProgress() != nil {
		started := j.GetStartTime().AsTime()
		if !d.started.IsZero() && !started.Equal(d.started) {
			d.note("the coordinator was interrupted, so the job has started again")
		}
		d.started = started
		d.progress(j.GetProgress())
	}
	if reason := j.GetReason(); j.GetEndTime() == nil && reason != "" && reason != d.reason {
		d.reason = reason
		d.note(reason)
	}
}

// note prints a line above the bar.
func (d *display) note(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	out := d.out
	if d.bar != nil {
		out = d.bars
	}
	fmt.Fprintln(out, dataset.Printable(text))
}

// follow shows a phase whose progress must be asked for, until stop is called.
func (d *display) follow(phase string, fraction func() float64) (stop func()) {
	done := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		for ticks := time.Tick(followEvery); ; {
			select {
			case <-ticks:
				d.progress(&geospecv1.Progress{Phase: phase, Fraction: fraction()})
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		group.Wait()
	}
}

// close clears the bar.
func (d *display) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed = true; d.bars != nil {
		d.dropBar()
		d.bars.Wait()
	}
}

type countingReader struct {
	io.Reader
	read atomic.Int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.read.Add(int64(n))
	return n, err
}
