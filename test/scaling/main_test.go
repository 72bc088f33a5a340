//go:build linux

// Package scaling_test sets geospec's scaling against its targets, for make bench-scaling.
// Tables go to standard output in Markdown, and progress to standard error.
package scaling_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/geospec/geospec/internal/study/scaling"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var (
	binary  = flag.String("geospec", "../../bin/geospec", "the binary")
	scale   = flag.Float64("scale", 1, "a factor on the numbers of vertices")
	repeats = flag.Int("repeats", 5, "the timed runs of each job")
	out     = flag.String("out", "", "a folder for the report and the plots of the speed-up")
)

// verdicts has a row for each target, in the order of the benchmarks.
var verdicts [][]string

func TestMain(m *testing.M) {
	code := m.Run()
	if len(verdicts) > 0 {
		fmt.Printf("\n## Targets\n\nOn %d cores, at %g times the full sizes.\n\n%s\n", runtime.NumCPU(), *scale,
			scaling.Table(slices.Insert(verdicts, 0, []string{"Step", "Compared with", "Its figure", "geospec", "Result", "Target", "Met"})))
	}
	os.Exit(code)
}

// verdict is a figure against its target.
type verdict struct {
	step, base, theirs, ours, result, target string
	met                                      bool
}

func (v verdict) record() {
	met := "**no**"
	if v.met {
		met = "yes"
	}
	verdicts = append(verdicts, []string{v.step, v.base, v.theirs, v.ours, v.result, v.target, met})
}

func scaled(n int) int { return int(float64(n) * *scale) }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// geospec returns a command whose words are separated by spaces, followed by others that
// may hold some. No variable sends it to another cluster.
func geospec(b *testing.B, words string, more ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), *binary, append(strings.Fields(words), more...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GEOSPEC_SERVER=", "GEOSPEC_TLS="), os.Stderr
	return cmd
}

// runner runs a command to its end, somewhere.
type runner func(*exec.Cmd) error

func (run runner) output(b *testing.B, cmd *exec.Cmd) []byte {
	b.Helper()
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	if err := run(cmd); err != nil {
		b.Fatalf("%s: %v", cmd, err)
	}
	return stdout.Bytes()
}

// job runs a job's command.
func (run runner) job(b *testing.B, words string, more ...string) scaling.Measurement {
	b.Helper()
	cmd, log := geospec(b, words+" --json", more...), &bytes.Buffer{}
	cmd.Stderr = log
	defer func() {
		if b.Failed() {
			b.Log(log)
		}
	}()
	var result geospecv1.Result
	must(b, protojson.Unmarshal(run.output(b, cmd), &result))
	m, err := scaling.Summarize(scaling.Strong, &result)
	must(b, err)
	fmt.Fprintf(os.Stderr, "%s: graph %.2f s, solve %.2f s\n", words, m.GraphSeconds, m.SolveSeconds)
	return m
}

// bench runs geospec bench scaling.
func (run runner) bench(b *testing.B, words string, more ...string) *scaling.Report {
	b.Helper()
	var report scaling.Report
	must(b, json.Unmarshal(run.output(b, geospec(b, "bench scaling --json "+words, more...)), &report))
	return &report
}

var here runner = (*exec.Cmd).Run

// figure is one of a run's times.
type figure func(scaling.Measurement) float64

func graphSeconds(m scaling.Measurement) float64 { return m.GraphSeconds }
func solveSeconds(m scaling.Measurement) float64 { return m.SolveSeconds }

// spread formats the median and the range.
func (f figure) spread(runs []scaling.Measurement) string {
	low, high := f(runs[0]), f(runs[0])
	for _, m := range runs {
		low, high = min(low, f(m)), max(high, f(m))
	}
	return fmt.Sprintf("%.2f s (%.2f–%.2f)", scaling.Median(runs, f), low, high)
}
