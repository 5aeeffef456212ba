package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/wavetank/wavetank/experiment/parallel"
)

const (
	// progressStepCount is the resolution of a progress bar.
	progressStepCount         = 1000
	progressBarWidthColumns   = 24
	minProgressRedrawInterval = 100 * time.Millisecond
)

// progressBar is a progress bar on standard error. It ignores write errors, because they do not affect the command's result.
type progressBar struct {
	// renderer is nil if the bar is hidden.
	renderer       *progressbar.ProgressBar
	lastRedrawTime time.Time
}

// startProgressBar shows a progress bar with an initial label. The caller must close it.
// The bar is hidden unless standard error is a terminal and logging is disabled.
func (a *app) startProgressBar(label string) *progressBar {
	file, isFile := a.stderr.(*os.File)
	isTerminal := isFile && term.IsTerminal(int(file.Fd()))
	if !isTerminal || a.logLevel != logLevelDisabled {
		return &progressBar{}
	}

	renderer := progressbar.NewOptions(progressStepCount,
		progressbar.OptionSetWriter(file),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(progressBarWidthColumns),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
	return &progressBar{renderer: renderer}
}

// startPoolProgressBar is [app.startProgressBar] for the runs of an experiment. It sets pool.OnProgress to a callback that updates
// the bar, and that logs a line each time the integer percentage of completed runs changes.
func (a *app) startPoolProgressBar(ctx context.Context, label string, pool *parallel.Pool) *progressBar {
	bar := a.startProgressBar(label)
	pool.OnProgress = func(completedCount, totalCount int) {
		completedFraction := float64(completedCount) / float64(totalCount)
		bar.update(completedFraction, func() string { return fmt.Sprintf("%d of %d runs", completedCount, totalCount) })

		percent := 100 * completedCount / totalCount
		previousPercent := 100 * (completedCount - 1) / totalCount
		if percent != previousPercent {
			zerolog.Ctx(ctx).Info().Int("done", completedCount).Int("runs", totalCount).Msg("progress")
		}
	}
	return bar
}

// update redraws the bar, at most once per [minProgressRedrawInterval]. It calls formatLabel only when it redraws,
// so frequent calls are cheap.
func (b *progressBar) update(completedFraction float64, formatLabel func() string) {
	if b.renderer == nil || time.Since(b.lastRedrawTime) <= minProgressRedrawInterval {
		return
	}

	b.lastRedrawTime = time.Now()
	b.renderer.Describe(formatLabel())
	// The last step erases the bar, so it is reserved for close.
	step := min(int(completedFraction*progressStepCount), progressStepCount-1)
	_ = b.renderer.Set(step)
}

// close erases the bar from the terminal.
func (b *progressBar) close() {
	if b.renderer != nil {
		_ = b.renderer.Finish()
	}
}
