//go:build chaos

package chaos

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// From so many schedules on, a run fails if some phase or target has had no fault, or
// some mishap has never landed.
const coveringSchedules = 100

// summary counts what really happened, since a fault may come too late to matter.
type summary struct {
	mu                      sync.Mutex
	faults                  map[string]map[harm]int // by moment, and by target
	missed                  int
	mishaps, errors         map[mishap]int // those that landed, and the errors that they explain
	skipped                 map[mishap]error
	jobs                    map[string]int
	recovered               int // jobs
	recoveries, checkpoints uint32
	passed                  int
	failed                  []uint64
	longest                 time.Duration
}

func newSummary() *summary {
	return &summary{
		faults: make(map[string]map[harm]int), jobs: make(map[string]int),
		mishaps: make(map[mishap]int), errors: make(map[mishap]int), skipped: make(map[mishap]error),
	}
}

func (s *summary) landed(m mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mishaps[m]++
}

func (s *summary) explained(m mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errors[m]++
}

// skip notes a mishap that this machine does not allow.
func (s *summary) skip(m mishap, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped[m] = why
}

func (s *summary) struck(at moment, f fault, landed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !landed {
		s.missed++
		return
	}
	for _, row := range []string{string(at), string(f.target)} {
		if s.faults[row] == nil {
			s.faults[row] = make(map[harm]int)
		}
		s.faults[row][f.harm]++
	}
}

func (s *summary) finished(job string, run *geospecv1.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs[job]++
	s.recovered += int(min(run.GetRecoveries(), 1))
	s.recoveries += run.GetRecoveries()
	s.checkpoints += run.GetCheckpoints()
}

func (s *summary) ended(seed uint64, passed bool, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	verdict := "passed"
	if s.longest = max(s.longest, took); passed {
		s.passed++
	} else {
		s.failed, verdict = append(s.failed, seed), "FAILED"
	}
	fmt.Printf("%d/%d: seed %d %s in %v\n", s.passed+len(s.failed), *schedules, seed, verdict, took.Round(time.Second))
}

func (s *summary) report(t *testing.T) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	heading := func(title string) {
		fmt.Fprintf(table, "\n%s", title)
		for _, h := range harms {
			fmt.Fprintf(table, "\t%s", h)
		}
		fmt.Fprintln(table)
	}
	row := func(name string) {
		fmt.Fprint(table, name)
		for _, h := range harms {
			fmt.Fprintf(table, "\t%d", s.faults[name][h])
		}
		fmt.Fprintln(table)
		if *schedules >= coveringSchedules && len(s.faults[name]) == 0 {
			t.Errorf("no fault landed on %q", name)
		}
	}
	heading("faults by the phase last seen")
	for _, m := range moments {
		if m != queued { // a job is, during every fault of a first round
			row(string(m))
		}
	}
	heading("faults by target")
	for _, target := range targets {
		row(string(target))
	}
	fmt.Fprintln(table, "\nmishaps\tlanded\tclear errors")
	for _, m := range slices.Concat(graveMishaps, otherMishaps) {
		if why := s.skipped[m]; why != nil {
			fmt.Fprintf(table, "%s\t0\t0\tskipped: %v\n", m, why)
			continue
		}
		fmt.Fprintf(table, "%s\t%d\t%d\n", m, s.mishaps[m], s.errors[m])
		if *schedules >= coveringSchedules && s.mishaps[m] == 0 {
			t.Errorf("the mishap %q never landed", m)
		}
	}
	must(t, table.Flush())

	jobs := 0
	for count := range maps.Values(s.jobs) {
		jobs += count
	}
	slices.Sort(s.failed)
	fmt.Printf("\n%d more faults came too late or found nothing to harm\n", s.missed)
	fmt.Printf("%d jobs of %d kinds finished; %d of them recovered, %d times in all; they took %d checkpoints\n",
		jobs, len(s.jobs), s.recovered, s.recoveries, s.checkpoints)
	fmt.Printf("%d schedules passed, the longest in %v; failed seeds: %v\n", s.passed, s.longest.Round(time.Second), s.failed)
	if *schedules >= 5 && (s.recoveries == 0 || s.checkpoints == 0) {
		t.Error("the faults caused no recovery, or no checkpoint was taken")
	}
}
