package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/geospec/geospec/internal/output/report"
	"github.com/geospec/geospec/internal/output/results"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

func TestATableHasOneVersionOfTheNumerics(t *testing.T) {
	progress := Progress{results.Folder{Path: t.TempDir()}}
	for _, step := range []struct {
		numerics    uint32
		sizes, ran  string
		earlier     Earlier
		table, kept string // the numerics of each row, in the folder and in its copy of version 1
	}{
		{1, "1,2", "12", Earlier{}, "11", ""},
		{3, "1,2", "", Earlier{Numerics: 1, Points: 2, Adopted: true}, "11", ""},
		{3, "1,2,3", "123", Earlier{Numerics: 1, Points: 2}, "333", "11"},
		{3, "1,2,3", "", Earlier{}, "333", "11"},
	} {
		ran := ""
		points := fakes(t, func(p *Point, _ *geospecv1.Result) error {
			ran += p.Value("n")
			return nil
		}, nil, List{"n", strings.Split(step.sizes, ",")})
		for _, p := range points {
			must(t, p.Identify(&geospecv1.JobSpec{Numerics: step.numerics}, p.Settings))
		}
		earlier, err := progress.Load(points)
		must(t, err)
		must(t, progress.Prepare(points, []string{"table"}))
		must(t, progress.Run(t.Context(), points, func(int) {}))
		var rows []byte
		for _, p := range points {
			rows = fmt.Append(rows, p.Result.GetSpec().GetNumerics())
		}
		must(t, progress.Finish(t.Context(), points, []report.File{fileOf("table", rows)}))

		table, err := os.ReadFile(filepath.Join(progress.Path, "table"))
		must(t, err)
		kept, _ := os.ReadFile(filepath.Join(progress.Path, "numerics-1", "table")) // there may be none
		if ran != step.ran || earlier != step.earlier || string(table) != step.table || string(kept) != step.kept {
			t.Errorf("%+v: ran %q, found %+v, wrote %q and kept %q", step, ran, earlier, table, kept)
		}
	}
}
