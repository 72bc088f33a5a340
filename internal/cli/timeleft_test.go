package cli

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestTheTimeLeftNamesOnlyWhatIsLonger(t *testing.T) {
	for _, test := range []struct {
		phase, job, later float64
		want              string
	}{
		{0.2, 0.3, 0, ""},
		{3590, 3700, 0, "about 1h0m left"},
		{65.4, 0, 0, "about 1m5s left"}, // from a cluster that estimates only the phase
		{0.2, 900, 0, "about 15m left in the job"},
		{10, 30, 1e6, "about 10s left, about 30s left in the job, about 12 days left in the sweep"},
		{1e20, 1e20, 0, "about 3.17e+12 years left"},
	} {
		if got := progressDetail(&geospecv1.Progress{SecondsLeft: &test.phase, JobSecondsLeft: &test.job}, test.later); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestALogSoonGetsTheTimeLeftInAFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		start := time.Now()
		show := &display{out: &log, loggedAt: start}
		stop := show.follow(phaseRead, func() float64 { return time.Since(start).Hours() })
		time.Sleep(5 * time.Second)
		if stop(); !strings.Contains(log.String(), "0.1 %  about 1h0m left") {
			t.Errorf("after 5 s the log is:\n%s", &log)
		}
	})
}

func TestAFileThatIsReadOutOfOrderIsCounted(t *testing.T) {
	r := &countingReader{seekable: strings.NewReader("0123456789")}
	if _, err := io.ReadAll(io.NewSectionReader(r, 6, 4)); err != nil || r.share(10) != 0.4 {
		t.Errorf("got a share of %g, and %v", r.share(10), err)
	}
}
