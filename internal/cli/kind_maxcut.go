package cli

import (
	"context"
	"fmt"

	"github.com/geospec/geospec/internal/output/figure"
	"github.com/geospec/geospec/internal/output/report"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

var maxcutKind = kind{
	name:  "maxcut",
	short: "Find a heavy cut, and a proven bound on the heaviest",
	example: `  geospec maxcut --graph G22.txt --out cut
  geospec maxcut --model sphere --n 1e5 --d 8 --degree 10 --gap 1e-3 --workers 2`,
	flags:     maxcutFlags,
	summary:   (*summary).maxcut,
	pictures:  always(report.Picture{Name: "cut", Title: "The cut and its bound", Draw: drawCut}, report.Convergence),
	headlines: []string{"maxcut.cut"},
}

func maxcutFlags(cmd flagged, spec *geospecv1.JobSpec) {
	spec.Task, spec.Solver = &geospecv1.JobSpec_Maxcut{Maxcut: &geospecv1.MaxCutTask{}}, &geospecv1.Solver{}
	programFlags(cmd, spec.GetSolver())
	limitFlags(cmd, spec.GetSolver())
}

func (s *summary) maxcut(r *geospecv1.Result) {
	m := r.GetMaxcut()
	s.line("cut", "%.10g", m.GetCut())
	s.line("relaxation", "value %.10g, bound %.10g, gap %.1e, rank %d", m.GetSdpValue(), m.GetUpperBound(), m.GetGap(), m.GetRank())
	proof := "the bound is NOT PROVEN"
	if m.GetBoundProven() {
		proof = fmt.Sprintf("no cut exceeds the bound, with failure probability %.0e", m.GetFailureProbability())
	}
	s.line("evidence", "%s; %s", ending(m), proof)
}

func drawCut(_ context.Context, j report.Job, f *figure.Figure) error {
	m := j.Result.GetMaxcut()
	f.X.Label, f.Y = "quantity", figure.Axis{Label: "weight", Zero: true}
	report.AddBar(f, "cut", 0, m.GetCut())
	report.AddBar(f, "relaxation", 1, m.GetSdpValue())
	report.AddBar(f, "bound", figure.Grey, m.GetUpperBound())
	f.Caption = "The heaviest cut lies between the cut found and the bound."
	if !m.GetBoundProven() {
		f.Caption = "The bound is not proven."
	}
	if m.GetUpperBound() > 0 {
		f.Caption += fmt.Sprintf(" The cut is %.2f%% of the bound.", 100*(m.GetCut()/m.GetUpperBound()))
	}
	return nil
}
