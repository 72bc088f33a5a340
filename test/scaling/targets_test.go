//go:build linux

package scaling_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/geospec/geospec/internal/cost"
	"github.com/geospec/geospec/internal/study/scaling"
)

func comma(n int) string { return humanize.Comma(int64(n)) }

func BenchmarkSpeedUp(b *testing.B) {
	n, folder := scaled(200_000), cmp.Or(*out, b.TempDir())
	report := here.bench(b, fmt.Sprintf("--n %d --d 32 --degree 200 --workers 1,2 --threads 1 --repeats %d --force", n, *repeats), "--out", folder)
	tables, err := os.ReadFile(filepath.Join(folder, "scaling.md"))
	must(b, err)
	fmt.Printf("\n\n## Measurements and predictions\n\n%s\n", tables)

	one, two := scaling.Repeats(report.Measurements, report.Strong[0].Job), scaling.Repeats(report.Measurements, report.Strong[1].Job)
	for _, phase := range []struct {
		name   string
		time   figure
		target float64
	}{{"Graph", graphSeconds, 1.8}, {"Solve", solveSeconds, 1.6}} {
		ratio := scaling.Median(one, phase.time) / scaling.Median(two, phase.time)
		verdict{
			step: fmt.Sprintf("%s on 2 workers, n = %s", phase.name, comma(n)), base: "1 worker",
			theirs: phase.time.spread(one), ours: phase.time.spread(two),
			result: fmt.Sprintf("%.2f× as fast", ratio), target: fmt.Sprintf("≥ %g×", phase.target), met: ratio >= phase.target,
		}.record()
	}
}

func BenchmarkShares(b *testing.B) {
	n := scaled(100_000)
	var runs []scaling.Measurement
	var bytesOff, pairsOver float64
	for _, workers := range []int{2, 3, 4, 8, 16, 32} {
		m := here.job(b, fmt.Sprintf("spectrum --model sphere --n %d --d 32 --degree 200 --k 32 --threads 1 --workers %d", n, workers))
		if runs = append(runs, m); m.Workers != workers || m.Digest != runs[0].Digest {
			b.Fatalf("asked for %d workers, %s gave %s, and the first %s", workers, m.Job, m.Digest, runs[0].Digest)
		}
		modelled, _ := cost.Job{N: n, Workers: workers, Entries: m.Entries, Columns: m.Columns, Rounded: m.Columns - 32}.Exchanged()
		bytesOff, pairsOver = max(bytesOff, math.Abs(m.SolveBytes/modelled-1)), max(pairsOver, m.PairsOver)
	}
	where := " on 2 to 32 workers, n = " + comma(n)
	verdict{
		step: "Bytes received for a product" + where, base: "the model",
		result: fmt.Sprintf("at most %.1f%% off", 100*bytesOff), target: "≤ 10%", met: bytesOff <= 0.1,
	}.record()
	verdict{
		step: "Pairs tested" + where, base: "the mean worker",
		result: fmt.Sprintf("at most %.1f%% more", 100*pairsOver), target: "< 10%", met: pairsOver < 0.1,
	}.record()
}

// The eigenvectors are fetched, so that they too pass through the coordinator.
func BenchmarkCoordinatorMemory(b *testing.B) {
	sizes, peaks := []int{scaled(100_000), scaled(1_000_000)}, make([]float64, 2)
	for i, n := range sizes {
		if !b.Run(fmt.Sprint(n), func(b *testing.B) { // a new coordinator for each
			h := startHosts(b, 2)
			h.client.job(b, fmt.Sprintf("spectrum --model sphere --n %d --d 8 --degree 50 --k 8", n)+h.server, "--out", b.TempDir())
			peaks[i] = h.coordinatorPeak(b)
		}) {
			return
		}
	}
	growth := peaks[1] - peaks[0]
	verdict{
		step: "Coordinator's peak memory, d = 8, degree 50, n = " + comma(sizes[1]), base: "n = " + comma(sizes[0]),
		theirs: fmt.Sprintf("%.1f MB", peaks[0]), ours: fmt.Sprintf("%.1f MB", peaks[1]),
		result: fmt.Sprintf("%+.1f MB", growth), target: "< 20 MB", met: math.Abs(growth) < 20,
	}.record()
}

// The graph is sparse, so that products do little with each byte and the link matters.
func BenchmarkLink(b *testing.B) {
	const rate = "1gbit"
	n, runs, h := scaled(150_000), min(*repeats, 3), startHosts(b, 2)
	job := fmt.Sprintf("--n %d --d 20 --degree 40 --k 20", n) + h.server
	report := h.client.bench(b, fmt.Sprintf("%s --max-workers 2 --repeats %d --predict-n %d --predict-workers 2 --predict-threads 1 --link %s --latency 0",
		job, runs, n, rate))
	predicted, unthrottled := report.Predictions[0], scaling.Repeats(report.Measurements, report.Strong[1].Job)

	h.throttle(b, rate)
	var slowed []scaling.Measurement
	for range runs {
		m := h.client.job(b, "spectrum --model sphere --min-workers 2 --no-reuse "+job)
		if slowed = append(slowed, m); m.Digest != unthrottled[0].Digest {
			b.Fatal("the slow link changed the result")
		}
	}
	for _, phase := range []struct {
		name      string
		time      figure
		predicted float64
	}{
		{"Job", func(m scaling.Measurement) float64 { return m.GraphSeconds + m.SolveSeconds }, predicted.GraphSeconds + predicted.SolveSeconds},
		{"Solve", solveSeconds, predicted.SolveSeconds},
	} {
		measured := scaling.Median(slowed, phase.time)
		off := phase.predicted/measured - 1
		verdict{
			step:   fmt.Sprintf("%s at 1 Gbit/s, d = 20, degree 40, n = %s", phase.name, comma(n)),
			base:   fmt.Sprintf("the prediction, from %.2f s unthrottled", scaling.Median(unthrottled, phase.time)),
			theirs: fmt.Sprintf("%.2f s", phase.predicted), ours: phase.time.spread(slowed),
			result: fmt.Sprintf("%+.0f%% off", 100*off), target: "within 25%", met: math.Abs(off) <= 0.25,
		}.record()
	}
}
