package report

import (
	"context"
	"fmt"
	"io"

	"github.com/geospec/geospec/internal/figure"
	"github.com/geospec/geospec/internal/job"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// Job is what the report of one job is made from.
type Job struct {
	job.Outcome
	Open    func(ctx context.Context, array string) (io.ReadCloser, error)
	Summary string
	Reading *Reading // nil when the job was submitted by another command
}

// picture is one kind of figure. draw fills in all but its name and title.
type picture struct {
	name, title string
	draw        func(Job, context.Context, *figure.Figure) error
}

// pictures depends on nothing that resolving a spec fills in, so that a job's files
// are known before it starts.
func pictures(spec *geospecv1.JobSpec) []picture {
	var (
		spectrum    = picture{"spectrum", "Eigenvalues", Job.drawSpectrum}
		convergence = picture{"convergence", "Convergence", Job.drawConvergence}
	)
	switch task := spec.GetTask().(type) {
	case *geospecv1.JobSpec_Spectrum:
		list := []picture{spectrum}
		if task.Spectrum.GetDensity() {
			list = append(list, picture{"density", "Spectral density", Job.drawDensity})
		}
		return append(list, picture{"eigenvectors", "The first eigenvectors", Job.drawEigenvectors}, convergence)
	case *geospecv1.JobSpec_Embed:
		return []picture{{"embedding", "Embedding", Job.drawEmbedding}, spectrum, convergence}
	case *geospecv1.JobSpec_Communities:
		return []picture{{"communities", "Communities", Job.drawCommunities}, convergence}
	case *geospecv1.JobSpec_Maxcut:
		return []picture{{"cut", "The cut and its bound", Job.drawCut}, convergence}
	case *geospecv1.JobSpec_Sync:
		return []picture{
			{"order", "Order parameter of each trial", Job.drawOrder},
			{"energy", "Energy of each trial", Job.drawEnergy},
			{"phases", "Final phases", Job.drawPhases},
		}
	}
	list := []picture{{"degrees", "Degrees", Job.drawDegrees}}
	if spec.GetModel().GetD() > 0 {
		list = append(list, picture{"latent", "Latent rows", Job.drawLatent})
	}
	return list
}

// FileNames lists the files of a job's report, in the order of [Page.Files].
func FileNames(spec *geospecv1.JobSpec) []string {
	names := []string{PageFile}
	for _, p := range pictures(spec) {
		svg, csv := FigureFiles(p.name)
		names = append(names, svg, csv)
	}
	return names
}

// Page returns the job's report. A figure whose data cannot be read is left empty,
// with the cause as its caption.
func (j Job) Page(ctx context.Context) Page {
	spec := j.Result.GetSpec()
	name, _ := Task(spec)
	page := Page{
		Title: "geospec " + name, Summary: j.Summary, Command: Shell(Command(j.Result, j.Reading)),
		Remark: fmt.Sprintf("Made by geospec %s, numerics %d.", spec.GetVersion(), spec.GetNumerics()),
	}
	if j.Reading == nil && (spec.GetModel() == nil || job.LabelsID(spec) != "") {
		page.Remark += " A cluster does not record how a file was read: add any flags such as --delimiter that the job had."
	}
	if err := job.Shortfall(j.Result); err != nil {
		page.Warning = fmt.Sprintf("This run did not converge, and everything below is provisional (%v).", err)
	}
	for _, p := range pictures(spec) {
		page.Sections = append(page.Sections, Section{Figure: j.figure(ctx, p)})
	}
	return page
}

func (j Job) figure(ctx context.Context, p picture) (f figure.Figure) {
	giveUp := func(cause any) {
		f = figure.Figure{Name: p.name, Title: p.title, Caption: fmt.Sprintf("This figure could not be made: %v.", cause)}
	}
	// No fault in a picture may cost the result that it shows.
	defer func() {
		if cause := recover(); cause != nil {
			giveUp(cause)
		}
	}()
	f = figure.Figure{Name: p.name, Title: p.title}
	if err := p.draw(j, ctx, &f); err != nil {
		giveUp(err)
	}
	return f
}
