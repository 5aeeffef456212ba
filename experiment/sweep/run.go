package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/shell"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// Run executes the sweep in outputDirectory, which must be empty or absent, and returns that directory open. The caller
// must close it.
//
// If allowResume is true, outputDirectory may also contain an earlier attempt at the same sweep, which has not finished with
// more seeds. Only the runs that are missing or invalid there are executed. After an error, its earlier results remain.
func (p *Plan) Run(ctx context.Context, outputDirectory string, allowResume bool, pool parallel.Pool) (*Directory, error) {
	directory, err := openForWriting(outputDirectory, p.Manifest, allowResume)
	if err != nil {
		return nil, err
	}

	if err := p.executePendingRuns(ctx, directory, pool); err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("interrupted with %d runs remaining; to continue, repeat the command with --resume --out %s",
				len(directory.listPendingRuns()), shell.QuotePath(outputDirectory))
		}
		revertErr := directory.revertExtension()
		return nil, directory.closeAfterError(errors.Join(err, revertErr))
	}
	if err := directory.finalizeSweep(); err != nil {
		return nil, directory.closeAfterError(err)
	}
	return directory, nil
}

// executePendingRuns saves the first scenario in directory, and executes the runs that are missing or invalid there.
func (p *Plan) executePendingRuns(ctx context.Context, directory *Directory, pool parallel.Pool) error {
	if err := p.saveMissingScenarioFiles(directory.Path); err != nil {
		return err
	}
	if pool.WorkerCount == 0 && !p.usesMemoryEngine() {
		pool.WorkerCount = 1 // a single run with real peers already uses every core and much memory
	}

	// Each job appends its own record. Waiting for job order would lose finished runs if the process is killed.
	runIndexes := directory.listPendingRuns()
	runJob := func(ctx context.Context, jobIndex int) (struct{}, error) {
		return struct{}{}, p.executeAndRecordRun(ctx, directory, runIndexes[jobIndex])
	}
	_, err := parallel.Collect(ctx, pool, len(runIndexes), runJob)
	return err
}

// saveMissingScenarioFiles writes the files of the first scenario that sweepPath lacks. The user may have edited the others.
func (p *Plan) saveMissingScenarioFiles(sweepPath string) error {
	contentByName, err := p.firstScenario.EncodeFiles()
	if err != nil {
		return err
	}

	for name, content := range contentByName {
		path := filepath.Join(sweepPath, name)
		if isExistingPath(path) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := trace.WriteFile(path, content); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) usesMemoryEngine() bool { return p.config.Engine.Name == memory.EngineName }

// executeAndRecordRun executes one run and appends its record to the journal, unless ctx is canceled during the run.
func (p *Plan) executeAndRecordRun(ctx context.Context, directory *Directory, runIndex int) error {
	variantIndex, seed := p.Manifest.splitRunIndex(runIndex)
	logger := zerolog.Ctx(ctx).With().Int("variant", variantIndex).Logger()
	ctx = logger.WithContext(ctx)

	resolved, resolveErr := p.resolveRun(variantIndex, seed)
	if resolveErr != nil {
		// The variant can be invalid on this seed alone, for example if its random graph is disconnected.
		record, err := newInvalidRunRecord(variantIndex, seed, p.Manifest.Name, resolveErr.Error())
		if err != nil {
			return err
		}
		return directory.appendRecord(record)
	}
	if err := p.checkInputsUnchanged(variantIndex, resolved); err != nil {
		return err
	}

	relativePath := formatRunDirectory(variantIndex, seed)
	runDirectory := filepath.Join(directory.Path, relativePath)
	summary, isKept, err := p.runAndReplaceFiles(ctx, resolved, runDirectory, directory.lineByRun[runIndex].hasRunDirectory)
	if err != nil {
		return err
	}

	record, err := newRunRecord(variantIndex, seed, summary)
	if err != nil {
		return err
	}
	if isKept {
		record.RunDirectory = relativePath
	}
	return directory.appendRecord(record)
}

// runAndReplaceFiles runs resolved, and reports whether it stored the run in runDirectory. wasKept is true if the journal has an
// earlier attempt that is stored there, which this one supersedes.
func (p *Plan) runAndReplaceFiles(
	ctx context.Context,
	resolved *scenario.Scenario,
	runDirectory string,
	wasKept bool,
) (summary *analysis.Summary, isKept bool, err error) {
	stagingDirectory := formatStagingDirectory(runDirectory)
	if err := os.RemoveAll(stagingDirectory); err != nil { // a killed sweep leaves it
		return nil, false, err
	}
	defer os.RemoveAll(stagingDirectory)

	summary, isKept, err = p.runScenario(ctx, resolved, stagingDirectory)
	if err != nil || ctx.Err() != nil {
		return nil, false, cmp.Or(context.Cause(ctx), err)
	}

	// Without checksums, as after a storage error, a retry could not tell the files from the user's.
	isKept = isKept && hasRunChecksums(stagingDirectory)
	if isKept || wasKept {
		err = p.Manifest.removeEarlierAttempt(runDirectory, resolved)
	}
	if isKept && err == nil {
		err = moveRunFiles(stagingDirectory, runDirectory)
	}
	return summary, isKept, err
}

// checkInputsUnchanged returns an error if the input files of resolved differ from those that BuildPlan read for the variant.
func (p *Plan) checkInputsUnchanged(variantIndex int, resolved *scenario.Scenario) error {
	plannedDigest := p.inputDigestByVariant[variantIndex]
	if plannedDigest == "" {
		return nil
	}

	_, currentDigest, err := encodeScenario(resolved)
	if err != nil {
		return err
	}
	if currentDigest != plannedDigest {
		return errors.New("an input file of the scenario has changed since the sweep started; restore it, and continue with --resume")
	}
	return nil
}

// runScenario runs resolved, and reports whether it wrote files to runDirectory that the keep policy keeps. It converts a
// panic into the summary of an invalid run.
func (p *Plan) runScenario(
	ctx context.Context,
	resolved *scenario.Scenario,
	runDirectory string,
) (summary *analysis.Summary, isKept bool, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			summary = resolved.NewSummary()
			summary.DowngradeStatus(analysis.StatusInvalid, fmt.Sprintf("the run crashed: %v", panicValue))
		}
	}()

	keepPolicy := p.config.Keep
	withoutOutput := orchestrator.Options{Engine: p.config.Engine}
	if keepPolicy == KeepNone {
		summary, err = orchestrator.Run(ctx, resolved, withoutOutput)
		return summary, false, err
	}
	if keepPolicy == KeepFailed && p.usesMemoryEngine() {
		// A run on the memory engine is deterministic, so it is repeated with output only if it does not pass.
		summary, err = orchestrator.Run(ctx, resolved, withoutOutput)
		if err != nil || ctx.Err() != nil || summary.Status == analysis.StatusPassed {
			return summary, false, err
		}
	}

	summary, err = orchestrator.Run(ctx, resolved, orchestrator.Options{Engine: p.config.Engine, OutputDirectory: runDirectory})
	if err == nil && keepPolicy == KeepFailed && summary.Status == analysis.StatusPassed {
		return summary, false, nil
	}
	return summary, true, err
}
