package report

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"

	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/raw"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func result(t *testing.T, text string) *geospecv1.Result {
	t.Helper()
	r := new(geospecv1.Result)
	if err := prototext.Unmarshal([]byte(text), r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCommand(t *testing.T) {
	for text, want := range map[string]string{
		`spec{model{kind:"sphere" n:101 d:3 p:0.07 degree:7.000000000000001} seed:2 generate{}}`:             "generate --model sphere --n 101 --d 3 --p 0.07 --seed 2",
		`spec{model{kind:"erdos-renyi" n:4 p:0.3333333333333333 degree:1} sync{trials:0}}`:                   "sync --model erdos-renyi --n 4 --degree 1 --seed 0 --trials 0",
		`spec{vectors{file:"a b" threshold:1 degree:5 normalize:true} embed{dim:3 auto_dim:true}}`:           "embed --vectors 'a b' --degree 5 --normalize --seed 0 --dim auto",
		`spec{graph{file:"standard input"} communities{labels_dataset:"x"} solver{time_limit_seconds:9}}`:    "communities --graph - --seed 0 --labels LABELS --time-limit 9",
		`spec{graph{file:"g"} maxcut{} solver{time_limit_seconds:9}} maxcut{stop:"time-limit" iterations:7}`: "maxcut --graph g --seed 0 --max-iterations 7",
	} {
		if got := Shell(Command(result(t, text), nil)); got != "geospec "+want {
			t.Errorf("got %s, want geospec %s", got, want)
		}
	}
}

func TestShellGivesArgumentsBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not on PATH")
	}
	args := []string{"", "a b", "it's!", "$HOME `x` \"\\", "*", "~", "#", "a\nb\t", "\xff\x1b", "{a,b}", "Zoë"}
	got, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+Shell(args)).Output()
	if err != nil || string(got) != strings.Join(args, "\x00")+"\x00" {
		t.Errorf("%s gave %q, %v", Shell(args), got, err)
	}
}

func embedded(t *testing.T, open func(context.Context, string) (io.ReadCloser, error)) Job {
	t.Helper()
	draw := func(ctx context.Context, j Job, f *figure.Figure) error {
		points, err := j.Scatter(ctx, f, job.EmbeddingArray, "coordinate", 0, 2)
		f.Add(Cloud(points))
		return err
	}
	pictures := func(*geospecv1.JobSpec) []Picture { return []Picture{{"embedding", "Embedding", draw}, Convergence} }
	return Job{Open: open, Pictures: pictures, Outcome: job.Outcome{
		Result: result(t, `spec{model{kind:"sphere" n:1000000 d:3} embed{}} graph{vertices:1000000} embedding{dim:3}`),
		Arrays: []*geospecv1.Array{{Name: job.EmbeddingArray, Encoding: "float64", Rows: 1e6, Columns: 3}},
	}}
}

func TestAMillionRowsMakeASmallPage(t *testing.T) {
	cells := make([]float64, 3e6)
	for i := range cells {
		cells[i] = float64(i)
	}
	j := embedded(t, func(context.Context, string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(raw.Bytes(cells))), nil
	})
	page := j.Page(t.Context())
	points := page.Sections[0].Figure.Series[0].Points
	for i, row := range j.sampledRows() {
		if p := points[i]; p.X != float64(3*row) || p.Y != p.X+1 || row/500 != i {
			t.Fatalf("sample %d, of row %d, is %v", i, row, p)
		}
	}
	var text bytes.Buffer
	if err := page.Files()[0].Write(&text); err != nil || text.Len() > 400_000 {
		t.Errorf("the page has %d bytes: %v", text.Len(), err)
	}
}

func TestAFigureThatFailsKeepsItsFiles(t *testing.T) {
	for _, open := range []func(context.Context, string) (io.ReadCloser, error){
		func(context.Context, string) (io.ReadCloser, error) { return nil, errors.New("no luck") },
		func(context.Context, string) (io.ReadCloser, error) { panic("no luck") },
	} {
		j := embedded(t, open)
		page := j.Page(t.Context())
		if caption := page.Sections[0].Figure.Caption; !strings.Contains(caption, "no luck") {
			t.Errorf("the caption is %q", caption)
		}
		var names []string
		for _, file := range page.Files() {
			if names = append(names, file.Name); file.Write(io.Discard) != nil {
				t.Errorf("%s cannot be written", file.Name)
			}
		}
		if want := j.Pictures.FileNames(j.Result.GetSpec()); !slices.Equal(names, want) {
			t.Errorf("the files are %q, and %q were announced", names, want)
		}
	}
}
