package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/internal/shell"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
)

// reportFlags are the flags of wavetank report.
type reportFlags struct {
	outputDirectory string
	figureExporter  report.FigureExporter
	sweepView       sweep.ViewOptions
}

// reportResult is the JSON result of wavetank report.
type reportResult struct {
	ReportPath  string   `json:"report"`
	FigurePaths []string `json:"figures"`
	Status      string   `json:"status"`
	Verdict     string   `json:"verdict"`
	// Notes are warnings about the figures and about the source. They are also written to standard error.
	Notes []string `json:"notes"`
}

func (a *app) newReportCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report SOURCE",
		Short: "Render a run, a sweep, a training run or an audit as one HTML file, and export its figures",
		Long: `Writes report.html, which works offline, to the directory of a run, a sweep or a training run. If the source
is incomplete or invalid, the report states that. For a file with the output of audit --json, it creates
a new directory next to the file. The exit code is 0 whenever a report was written.`,
		Example: `  wavetank report runs/wave-1
  wavetank report runs/wave-1 --figures svg,pdf --width 420
  wavetank report runs/wave-sweep --metric 'adversaries.*.profit_pct'`,
		Args: requireOneArgument("the directory of a run, a sweep or a training run, or an audit's JSON file"),
		RunE: func(_ *cobra.Command, args []string) error { return a.executeReport(args[0], &flags) },
	}

	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.outputDirectory, "out", "", "write to this `directory` instead, which must be empty or not exist")
	flagSet.StringSliceVar(&flags.figureExporter.Formats, "figures", nil,
		"also write each figure to figures/, in these `formats`: svg, pdf")
	flagSet.IntVar(&flags.figureExporter.WidthPixels, "width", 640,
		"the width of exported figures in `pixels`; their font size is 13 pixels")
	flagSet.StringSliceVar(&flags.sweepView.Metrics, "metric", nil,
		"for a sweep, plot this `field` of the summary, where * is a wildcard (repeatable; default: the main metrics)")
	flagSet.StringVar(&flags.sweepView.BaselineSetting, "against", "",
		"for a sweep, compare each variant with the one that has `key.path=value`")
	return cmd
}

func (a *app) executeReport(sourcePath string, flags *reportFlags) error {
	result, err := flags.writeReport(sourcePath)
	if err != nil {
		return err
	}

	for _, note := range result.Notes {
		fmt.Fprintln(a.stderr, "note:", note)
	}
	return a.printResult(result, func(w io.Writer) {
		fmt.Fprintln(w, result.ReportPath)
		for _, figurePath := range result.FigurePaths {
			fmt.Fprintln(w, figurePath)
		}
	})
}

// writeReport writes the report of sourcePath and the requested figures.
func (f *reportFlags) writeReport(sourcePath string) (*reportResult, error) {
	if err := f.figureExporter.ValidateAndNormalize(); err != nil {
		return nil, err
	}
	if _, err := os.Stat(sourcePath); err != nil {
		return nil, err
	}

	page, err := f.loadPage(sourcePath)
	if err != nil {
		return nil, err
	}
	outputDirectory, err := f.prepareOutputDirectory(sourcePath, page.Title)
	if err != nil {
		return nil, err
	}

	reportPath := filepath.Join(outputDirectory, report.FileName)
	if err := page.Save(reportPath); err != nil {
		return nil, fmt.Errorf("%w; use --out to write to another directory", err)
	}
	figurePaths, notes, err := f.figureExporter.WriteFigures(page, outputDirectory)
	if err != nil {
		return nil, err
	}

	if page.Severity == report.SeverityInvalid {
		notes = append(notes, page.Status+": "+page.Verdict)
	}
	if page.MissingDataNote != "" {
		notes = append(notes, page.MissingDataNote)
	}
	return &reportResult{ReportPath: reportPath, FigurePaths: figurePaths, Status: page.Status, Verdict: page.Verdict, Notes: notes}, nil
}

// prepareOutputDirectory returns the directory for the report, and creates it if necessary. Without --out, that is sourcePath
// if it is a directory, and otherwise a new directory next to it.
func (f *reportFlags) prepareOutputDirectory(sourcePath, pageTitle string) (string, error) {
	switch {
	case f.outputDirectory != "":
		err := trace.CreateEmptyDirectory(f.outputDirectory, report.FileName)
		return f.outputDirectory, err
	case isDirectory(sourcePath):
		return sourcePath, nil
	default:
		return createUniqueDirectory(filepath.Dir(sourcePath), pageTitle+"-report")
	}
}

// loadPage detects whether sourcePath is a sweep or a source that package report reads, and builds its page.
func (f *reportFlags) loadPage(sourcePath string) (*report.Page, error) {
	if pathExists(filepath.Join(sourcePath, sweep.ManifestFile)) {
		return loadSweepPage(sourcePath, f.sweepView)
	}
	if len(f.sweepView.Metrics) > 0 || f.sweepView.BaselineSetting != "" {
		return nil, errors.New("--metric and --against are valid only for a sweep directory")
	}

	page, err := report.LoadPage(sourcePath)
	if errors.Is(err, report.ErrUnknownSource) {
		return nil, fmt.Errorf("%s is not the directory of a run, a sweep or a training run: it has no %s, %s or %s; "+
			"for a block list, use wavetank audit --report", sourcePath, trace.ManifestFile, sweep.ManifestFile, rl.CurvesFile)
	}
	return page, err
}

func loadSweepPage(sweepPath string, view sweep.ViewOptions) (*report.Page, error) {
	sweepDirectory, err := sweep.OpenDirectory(sweepPath)
	if err != nil {
		return nil, err
	}
	defer sweepDirectory.Close()
	return sweepDirectory.BuildPage(view)
}

// writeSweepReports writes the report of a sweep, and one in each run directory that it kept.
// It writes the reports of the runs even if that of the sweep fails, and returns the first error.
func writeSweepReports(ctx context.Context, sweepDirectory *sweep.Directory, view sweep.ViewOptions) error {
	sweepReportErr := writeSweepReport(sweepDirectory, view)
	runReportsErr := sweepDirectory.WriteRunReports(ctx)
	return cmp.Or(sweepReportErr, runReportsErr)
}

func writeSweepReport(sweepDirectory *sweep.Directory, view sweep.ViewOptions) error {
	page, err := sweepDirectory.BuildPage(view)
	if err != nil {
		return err
	}
	return page.Save(filepath.Join(sweepDirectory.Path, report.FileName))
}

func writeTrainingReport(trainingDirectory string) error {
	page, err := report.LoadTrainingPage(trainingDirectory)
	if err != nil {
		return err
	}
	return page.Save(filepath.Join(trainingDirectory, report.FileName))
}

// warnReportFailed writes err, and the command that retries the report, to standard error.
// The results are already stored in directory, so the failure does not change the exit code.
func (a *app) warnReportFailed(directory string, err error) {
	fmt.Fprintf(a.stderr, "a report could not be written: %v; try again with wavetank report %s\n", err, shell.QuotePath(directory))
}
