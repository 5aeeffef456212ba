package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/report/live"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// observerFlags configure the report and the live page of a run.
type observerFlags struct {
	skipReport   bool
	liveAddress  string
	lingerPeriod time.Duration
}

func (f *observerFlags) addFlags(cmd *cobra.Command) {
	flagSet := cmd.Flags()
	flagSet.BoolVar(&f.skipReport, "no-report", false, "do not write report.html")
	flagSet.StringVar(&f.liveAddress, "live", "",
		"serve a live page of the run, and Prometheus /metrics, at this `host:port`; the default host is 127.0.0.1")
	flagSet.DurationVar(&f.lingerPeriod, "linger", 0, "with --live, keep serving for this duration after the run, or until Ctrl-C")
}

// runObserver forwards the rows of a run to its report and its live page. At most one of liveServer and collector is set.
type runObserver struct {
	flags observerFlags
	// onRow is the callback for [orchestrator.Options]. It is nil if there is neither a report nor a live page.
	onRow func(trace.Row)
	// liveServer is set with --live. It has its own collector, which also builds the report.
	liveServer *live.Server
	collector  *report.RunCollector
}

// startRunObserver validates flags, and starts the live server if they request one. The caller must close the observer.
func (a *app) startRunObserver(ctx context.Context, flags observerFlags, runScenario *scenario.Scenario) (*runObserver, error) {
	if flags.lingerPeriod < 0 || (flags.lingerPeriod > 0 && flags.liveAddress == "") {
		return nil, errors.New("--linger needs --live and a non-negative duration, such as 30s")
	}

	observer := &runObserver{flags: flags}
	switch {
	case flags.liveAddress != "":
		server, err := live.Listen(ctx, flags.liveAddress, report.NewRunCollector(runScenario))
		if err != nil {
			return nil, fmt.Errorf("--live %s: %w", flags.liveAddress, err)
		}
		observer.liveServer = server
		observer.onRow = server.ObserveRow
		a.announceAddress(ctx, "watch the run at", server.URL())
	case !flags.skipReport:
		observer.collector = report.NewRunCollector(runScenario)
		observer.onRow = observer.collector.Observe
	}
	return observer, nil
}

func (o *runObserver) updateProgress(progress orchestrator.Progress) {
	if o.liveServer != nil {
		o.liveServer.UpdateProgress(progress)
	}
}

// finishRun shows the result of a run on the live page, and writes the report to runDirectory.
// It returns the path of the report, or "" if none was written.
func (o *runObserver) finishRun(summary *analysis.Summary, runDirectory string) (reportPath string, err error) {
	var page *report.Page
	switch {
	case o.liveServer != nil:
		page, err = o.liveServer.FinishRun(summary, runDirectory)
	case o.collector != nil:
		page, err = o.collector.BuildFinalPage(runDirectory)
	}
	// With --no-report the page is not saved, so an error in building it is not reported either.
	if o.flags.skipReport {
		return "", nil
	}
	if err != nil {
		return "", err
	}

	reportPath = filepath.Join(runDirectory, report.FileName)
	if err := page.Save(reportPath); err != nil {
		return "", err
	}
	return reportPath, nil
}

// waitForLingerPeriod blocks until the duration of --linger has elapsed or ctx is canceled.
func (o *runObserver) waitForLingerPeriod(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(o.flags.lingerPeriod):
	}
}

// close stops the live server, if there is one.
func (o *runObserver) close() {
	if o.liveServer != nil {
		o.liveServer.Close()
	}
}
