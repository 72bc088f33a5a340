package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// roughly formats an estimate with no more digits than it can have.
func roughly(seconds float64) string {
	const day, year = 86400, 365.25 * 86400
	switch {
	case seconds < 1:
		return "under 1s"
	case seconds >= 2*year:
		return fmt.Sprintf("%.3g years", seconds/year)
	case seconds >= 3*day:
		return humanize.Comma(int64(math.Round(seconds/day))) + " days"
	}
	span := time.Duration(seconds * float64(time.Second))
	if span < 10*time.Minute {
		return span.Round(time.Second).String()
	}
	return strings.TrimSuffix(span.Round(time.Minute).String(), "0s")
}

// timeLeft gives the phase's, and then those of the job and of its sweep where they are longer.
// later is the seconds of the sweep's points that have not begun.
func timeLeft(p *geospecv1.Progress, later float64) (parts []string) {
	const longer = 1.1
	if p.SecondsLeft == nil {
		return nil
	}
	shown, ofJob := 0.0, max(p.GetSecondsLeft(), p.GetJobSecondsLeft())
	for _, scope := range []struct {
		seconds float64
		words   string
	}{{p.GetSecondsLeft(), ""}, {ofJob, " in the job"}, {ofJob + later, " in the sweep"}} {
		if scope.seconds >= shown*longer+1 {
			shown, parts = scope.seconds, append(parts, fmt.Sprintf("about %s left%s", roughly(scope.seconds), scope.words))
		}
	}
	return parts
}

// percent has a decimal where a whole number would stay at 0 for long.
func percent(p *geospecv1.Progress) string {
	decimals := 0
	if p.GetFraction() < 0.1 && p.GetSecondsLeft() > 100 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %%", decimals, 100*min(max(p.GetFraction(), 0), 1))
}

// plannedHardware is for workers that need not be on this machine. 0 stands for a default.
func plannedHardware(workers, threads int) job.Hardware {
	h := job.Capacity{Workers: workers}.Hardware()
	h.Threads, h.Cores = cmp.Or(threads, max(1, h.Cores/max(1, workers))), 0
	return h
}

// describeHardware says what a forecast is for.
func describeHardware(h job.Hardware) string {
	threads := fmt.Sprintf("%s (%s)", counted(uint32(h.Threads), "thread", ""), h.Kernel)
	if h.Workers == 0 {
		return "in one process with " + threads
	}
	return fmt.Sprintf("on %s, each with %s", counted(uint32(h.Workers), "worker", ""), threads)
}
