package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/trace"
)

func (a *app) newCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check RUN",
		Short: "Check a run's agreement, validity, finality and progress, using only its directory",
		Long: `Checks a run's agreement, validity, finality and progress, using only its directory.
If there is a violation, it prints the height and exits with 1. Use wavetank explain to inspect that height.`,
		Example: "  wavetank check runs/quickstart-1",
		Args:    requireOneArgument(runDirectoryArgumentDescription),
		RunE:    func(_ *cobra.Command, args []string) error { return a.executeCheck(args[0]) },
	}
}

func (a *app) executeCheck(runDirectory string) error {
	safetyReport, err := orchestrator.CheckRunDirectory(runDirectory)
	if errors.Is(err, orchestrator.ErrIncomplete) || errors.Is(err, orchestrator.ErrRowsLost) {
		fmt.Fprintln(a.stderr, err)
		return exitInvalid
	}
	if err != nil {
		return err
	}

	a.warnIfRunModified(runDirectory)
	if err := a.printResult(safetyReport, safetyReport.Print); err != nil {
		return err
	}
	if safetyReport.ViolationCount > 0 {
		return exitFailed
	}
	return nil
}

// warnIfRunModified writes a note to standard error if the run in runDirectory is incomplete, or if its files do not match their
// checksums. A missing row violates no invariant, so without the note it would go unnoticed.
func (a *app) warnIfRunModified(runDirectory string) {
	var modifiedFiles []string
	manifest, err := trace.ReadManifest(runDirectory)
	if err == nil && manifest.Completed {
		modifiedFiles, err = trace.FindModifiedFiles(runDirectory, manifest)
	}

	switch {
	case err != nil:
		fmt.Fprintln(a.stderr, "note: the trace could not be compared with its digest:", err)
	case !manifest.Completed:
		fmt.Fprintf(a.stderr, "note: %s contains a run that did not complete, so its last rows may be missing\n", runDirectory)
	case len(modifiedFiles) > 0:
		fmt.Fprintf(a.stderr, "note: %s was edited or damaged after its run, in %s; the result describes its current contents\n",
			runDirectory, strings.Join(modifiedFiles, ", "))
	}
}
