package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/geospec/geospec/internal/fault"
	"github.com/geospec/geospec/internal/job"
	"github.com/geospec/geospec/pkg/analysis"
	"github.com/geospec/geospec/pkg/linalg/eigen"
	"github.com/geospec/geospec/pkg/models"
	geospecv1 "github.com/geospec/geospec/proto/geospec/v1"
)

// vastCount is a flag for a number of vertices that no job need hold.
type vastCount int64

func (c *vastCount) String() string { return strconv.FormatInt(int64(*c), 10) }
func (*vastCount) Type() string     { return "N" }

func (c *vastCount) Set(text string) error {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || v != math.Trunc(v) || v < 0 || v > models.MaxTheoryVertices {
		return errors.New("it must be a whole number from 0 to 1e18")
	}
	*c = vastCount(v)
	return nil
}

// theoryName is that of the command, which a sweep can repeat as it does a kind of job.
const theoryName = "theory"

var theoryHeadlines = []string{"theory.norm_rate", "theory.bulk_edge"}

type theoryFlags struct {
	source           sourceFlags
	n                vastCount
	workers, threads count
}

func newTheoryFlags(cmd flagged) *theoryFlags {
	f := &theoryFlags{}
	f.source.registerModel(cmd, &f.n, "the mean degree")
	cmd.Flags().Uint64("seed", 1, "accepted as for a job; the theory does not depend on it")
	cmd.Flags().Var(&f.workers, "workers", "estimate the time on so many workers (default: in one process)")
	cmd.Flags().Var(&f.threads, "threads", "estimate the time with so many threads in each (default: share this machine's cores)")
	return f
}

func (f *theoryFlags) hardware() job.Hardware { return plannedHardware(int(f.workers), int(f.threads)) }

// result checks the flags once they are set, and works out the theory and the forecast.
func (f *theoryFlags) result(cmd flagged) (*geospecv1.Result, error) {
	if !cmd.Flags().Changed("model") {
		return nil, fault.Inputf("theory needs --model")
	}
	source, err := f.source.modelSource(cmd)
	if err != nil {
		return nil, err
	}
	theory, err := job.Theory(source, int(f.n))
	if err != nil {
		return nil, err
	}
	return &geospecv1.Result{Theory: theory, Forecast: job.Times(source, int(f.n), f.hardware())}, nil
}

func theoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   theoryName + " --model MODEL",
		Short: "Give a model's thresholds, rates, predictions and costs, without building it",
		Example: `  geospec theory --model sphere --n 1e12 --d 64 --degree 500
  geospec theory --model mixture --n 4000 --d 256 --degree 200 --mu 0.3 --json`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().SortFlags = false
	flags := newTheoryFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := flags.result(cmd)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), result)
		}
		var text summary
		text.theory(result.GetTheory())
		text.forecast(result.GetForecast(), flags.hardware())
		text.caveats(result.GetTheory())
		return text.print(cmd.OutOrStdout())
	}
	return cmd
}

// list gives a label to the first of some lines.
func (s *summary) list(label string, lines []string) {
	for _, line := range lines {
		s.line(label, "%s", line)
		label = ""
	}
}

// theory is a model's theory, up to its memory.
func (s *summary) theory(t *geospecv1.Theory) {
	model := fmt.Sprintf("%s, n %.12g", t.GetModel(), t.GetN())
	if t.GetD() > 0 {
		model += fmt.Sprintf(", d %d", t.GetD())
	}
	if t.PSame != nil {
		model += fmt.Sprintf(", mu %g", t.GetMu())
	}
	s.line("model", "%s, p %.6g, degree %.6g", model, t.GetP(), t.GetDegree())
	if t.Threshold != nil {
		s.line("threshold", "%.10g, or %.10g on the plain dot product", t.GetThreshold(), t.GetDotThreshold())
	}
	if t.PSame != nil {
		s.line("labels", "an edge has probability %.6g between equal labels and %.6g between opposite ones", t.GetPSame(), t.GetPOther())
	}
	var kernel []string
	for _, k := range t.GetKernel() {
		kernel = append(kernel, fmt.Sprintf("order %d: eigenvalue %.6g, times n %.5g, multiplicity %.9g",
			k.GetOrder(), k.GetValue(), k.GetScaled(), k.GetMultiplicity()))
	}
	s.list("kernel", kernel)
	s.line("spectrum", "%s", predictedSpectrum(t))
	s.list("rates", rates(t))
	s.windows(t)

	s.line("size", "%.4g edges expected", t.GetExpectedEdges())
	var needs []string
	for _, need := range t.GetMemory() {
		value, prefix := humanize.ComputeSI(need.GetBytes())
		needs = append(needs, fmt.Sprintf("%s %.3g %sB", need.GetJob(), value, prefix))
	}
	s.line("memory", "%s", strings.Join(needs, ", "))
}

func (s *summary) forecast(f *geospecv1.Forecast, h job.Hardware) {
	var times, assumed []string
	for _, j := range f.GetJobs() {
		if times = append(times, j.GetJob()+" "+roughly(j.GetSeconds())); j.GetProducts() > 0 {
			assumed = append(assumed, fmt.Sprintf("%s for %s", humanize.Commaf(j.GetProducts()), j.GetJob()))
		}
	}
	s.list("time", []string{
		strings.Join(times, ", "), "estimated " + describeHardware(h) + ", without a GPU",
		"assuming so many products with the matrix, which can be several times off: " + strings.Join(assumed, ", "),
	})
}

func (s *summary) caveats(t *geospecv1.Theory) {
	if t.GetN() > models.MaxVertices {
		s.line("", "no job can run it: the limit is %s vertices", humanize.Comma(models.MaxVertices))
	}
	if t.Threshold != nil {
		s.line("note", "the paper hides its constants, so no rate or ratio shows that a theorem holds or fails here")
	}
}

func predictedSpectrum(t *geospecv1.Theory) string {
	text := fmt.Sprintf("predicted: a bulk that ends near %.4g", t.GetBulkEdge())
	if t.TopMean != nil {
		text += fmt.Sprintf(", and top %d eigenvalues of mean %.4g", t.GetD(), t.GetTopMean())
	}
	return text
}

func rates(t *geospecv1.Theory) []string {
	var lines []string
	for _, rate := range t.GetNormRates() {
		lines = append(lines, fmt.Sprintf("%s norm %.4g = %s", rate.GetOperator(), rate.GetRate(), rate.GetFormula()))
	}
	if t.ConjecturedNorm != nil {
		lines = append(lines, fmt.Sprintf("conjectured centered norm %.4g", t.GetConjecturedNorm()))
	}
	if t.EmbeddingRate != nil {
		lines = append(lines, fmt.Sprintf("error of the paper's estimator %.4g; no estimator works past d of about %.4g",
			t.GetEmbeddingRate(), t.GetInformationLimit()))
	}
	return lines
}

// windows says how far the parameters are from each hypothesis.
func (s *summary) windows(t *geospecv1.Theory) {
	var lines []string
	for _, c := range t.GetConditions() {
		text := fmt.Sprintf("%s: %.4g against %.4g", c.GetStatement(), c.GetLarge(), c.GetSmall())
		if c.Ratio != nil {
			text += fmt.Sprintf(", ratio %.3g", c.GetRatio())
		}
		lines = append(lines, fmt.Sprintf("%s (Theorem %s)", text, strings.Join(c.GetTheorems(), ", ")))
	}
	s.list("windows", lines)
}

// beside sets the parts of the theory that bear on a job beside what it measured.
func (s *summary) beside(r *geospecv1.Result) {
	t := r.GetTheory()
	if t == nil {
		return
	}
	lines := []string{fmt.Sprintf("%.6g edges expected", t.GetExpectedEdges())}
	if t.Threshold != nil {
		lines[0] = fmt.Sprintf("threshold %.6g, %s", t.GetThreshold(), lines[0])
	}
	if paper, top := solvesPaperOperator(r); paper {
		text, values := predictedSpectrum(t), r.GetSpectrum().GetEigenvalues()
		if d := int(t.GetD()); t.TopMean != nil && top >= d {
			mean := 0.0
			for _, v := range values[:d] {
				mean += v / float64(d)
			}
			text += fmt.Sprintf(" (measured %.4g)", mean)
		}
		lines = append(lines, text)
	}
	if e := r.GetEmbedding(); t.EmbeddingRate != nil && e != nil && e.VectorError != nil {
		lines = append(lines, fmt.Sprintf("the paper's rate for its own estimator is %.4g; this vector error is %.3g times that",
			t.GetEmbeddingRate(), e.GetVectorError()/t.GetEmbeddingRate()))
	}
	s.list("theory", lines)
	s.windows(t)
}

// solvesPaperOperator reports whether a model job's spectrum is that of the paper's
// operator, and how many of its eigenvalues are the largest ones.
func solvesPaperOperator(r *geospecv1.Result) (paper bool, top int) {
	count, task := len(r.GetSpectrum().GetEigenvalues()), r.GetSpec().GetSpectrum()
	if task == nil {
		return r.GetSpec().GetEmbed().GetEstimator() == string(analysis.PaperEstimator), count
	}
	if which := eigen.Which(task.GetWhich()); which == eigen.Largest || which == eigen.Both {
		top = min(count, int(task.GetK()))
	}
	return task.GetOperator() == string(analysis.PaperOperator(&models.Model{Kind: models.Kind(r.GetTheory().GetModel())})), top
}
