package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/audit"
	"github.com/wavetank/wavetank/report"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// auditFlags are the flags of wavetank audit.
type auditFlags struct {
	options           audit.Options
	columnNameByField map[string]string
	// reportPath is "" if no report is requested.
	reportPath htmlPathValue
}

func (a *app) newAuditCommand() *cobra.Command {
	flags := auditFlags{options: audit.DefaultOptions()}
	cmd := &cobra.Command{
		Use:   "audit BLOCKS...",
		Short: "Find the operators that gain by switching hashrate, on a real chain or in a run",
		Long: `Reads block lists (CSV, TSV, JSON or JSONL, optionally gzipped) or one run directory. A list must contain each
block's time, and its bits or difficulty. If it has a miner column, each operator gets a verdict.
An operator is flagged only if it switches its hashrate and measurably gains by it, in the whole list or in a range of it.
The exit code is 0 regardless of the verdicts.`,
		Example: `  wavetank audit blocks.csv
  wavetank audit blockchair_dash_blocks_201503*.tsv.gz --json
  wavetank audit export.csv --column miner=payout_address`,
		Args: cobra.MatchAll(
			requireAtLeastOneArgument("block lists or a run directory"),
			func(*cobra.Command, []string) error { return flags.options.Validate() },
		),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeAudit(cmd.Context(), args, &flags) },
	}

	flagSet := cmd.Flags()
	flagSet.StringToStringVar(&flags.columnNameByField, "column", nil,
		"read a field from a named column, as `field=NAME`; the fields are height, time, date, bits, difficulty, miner, "+
			"algorithm, orphan, main_chain and status (repeatable)")
	flagSet.Lookup("column").DefValue = "" // Otherwise --help shows "(default [])".
	flagSet.IntVar(&flags.options.WindowBlocks, "window", 0,
		"use only this window, in `blocks`; the baseline spans four windows (default: several, from 144 or the retarget period)")
	flagSet.Float64Var(&flags.options.Theta, "theta", flags.options.Theta, "the `score` above which an operator is classified as switching")
	flagSet.Var((*units.Share)(&flags.options.Alpha), "alpha", "the false discovery rate, over all operators, ranges and windows")
	flagSet.Var((*units.Share)(&flags.options.MinAdvantage), "min-advantage", "the minimum advantage that is flagged")
	flagSet.Var(&flags.reportPath, "report", "also write a report of the audit to this .html `file`")
	return cmd
}

func (a *app) executeAudit(ctx context.Context, inputPaths []string, flags *auditFlags) error {
	// This fails before a long audit. The exclusive write below is what protects the file.
	if flags.reportPath != "" && pathExists(string(flags.reportPath)) {
		return fmt.Errorf("--report %s %w", flags.reportPath, trace.ErrFileExists)
	}
	result, err := callInterruptibly(ctx, func() (*audit.Result, error) {
		return audit.RunOnFiles(inputPaths, flags.columnNameByField, flags.options)
	})
	if err != nil {
		return err
	}

	if flags.reportPath != "" {
		html, err := report.NewAuditPage(result, formatAuditTitle(inputPaths)).RenderHTML()
		if err != nil {
			return err
		}
		if err := trace.WriteNewFile(string(flags.reportPath), html, 0o666); err != nil {
			return err
		}
	}

	if isDirectory(inputPaths[0]) {
		a.warnIfRunModified(inputPaths[0])
	}
	return a.printResult(result, func(w io.Writer) { writeAuditSummary(w, result) })
}

// formatAuditTitle returns the title of an audit's report, such as "january.csv and 2 more".
func formatAuditTitle(inputPaths []string) string {
	title := filepath.Base(inputPaths[0])
	if len(inputPaths) > 1 {
		title += fmt.Sprintf(" and %d more", len(inputPaths)-1)
	}
	return title
}

// htmlPathValue is the value of audit --report. It must end in .html: if the user omits the value, the flag consumes the next
// argument, which is a block list.
type htmlPathValue string

// String implements pflag.Value.
func (v *htmlPathValue) String() string { return string(*v) }

// Type implements pflag.Value.
func (*htmlPathValue) Type() string { return "file" }

// Set implements pflag.Value. It ignores the letter case of the extension.
func (v *htmlPathValue) Set(path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".html") {
		return errors.New("specify a file that ends in .html")
	}
	*v = htmlPathValue(path)
	return nil
}
