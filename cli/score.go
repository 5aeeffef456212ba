package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/trust"
)

// The values of score --missing.
const (
	missingNonmember = "nonmember"
	missingAbsent    = "absent"
)

// scoreFlags are the flags of wavetank score.
type scoreFlags struct {
	modelOptions      trust.ModelOptions
	seed              int64
	missingRowMeaning string
	format            tableFormat
}

func (a *app) newScoreCommand() *cobra.Command {
	var flags scoreFlags
	cmd := &cobra.Command{
		Use:   "score VOTES",
		Short: "Score the validators of your own chain, or of a run, with a trust model",
		Long: `Reads a table of votes (CSV, TSV, JSON or JSONL, optionally gzipped) or a run directory, and gives each validator a
score from 0 to 100, where lower is more suspect. A table has the columns round, validator and verdict (accept, reject
or absent), and may have proposer, reproposal, decision, latency_ms, cpu_us and memory_bytes. Its rows may be in any order.
The exit code is 0 regardless of the scores.`,
		Example: `  wavetank score votes.csv
  wavetank score votes.csv --policy trained/policy.json --json
  wavetank score runs/a --model beta`,
		Args: requireOneArgument("a table of votes or a run directory"),
		RunE: func(cmd *cobra.Command, args []string) error {
			scoring, err := flags.buildScoring(cmd.Flags().Changed("seed"))
			if err != nil {
				return err
			}
			return a.executeScore(cmd.Context(), args[0], scoring, flags.format)
		},
	}

	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.modelOptions.ModelName, "model", "",
		"use the trust model with this `name` (default: a run's own, or else ddqn)")
	addModelFlags(cmd, &flags.modelOptions)
	flagSet.Int64Var(&flags.seed, "seed", 0, "the seed `N` of the model's random draws (default: a run's own, or else 1)")
	flagSet.StringVar(&flags.missingRowMeaning, "missing", missingNonmember,
		"the `status` of a validator that has no row in a round of a table: nonmember or absent")
	addFormatFlag(cmd, &flags.format)
	return cmd
}

// addModelFlags adds --policy and --set, which configure the trust models, to cmd.
func addModelFlags(cmd *cobra.Command, options *trust.ModelOptions) {
	cmd.Flags().StringVar(&options.PolicyPath, "policy", "", "start ddqn from this policy `file`, which train trust writes")
	cmd.Flags().StringArrayVar(&options.Overrides, "set", nil, "override a trust key, as `trust.key=value` (repeatable)")
}

func (f *scoreFlags) buildScoring(hasSeed bool) (trust.Scoring, error) {
	if f.missingRowMeaning != missingNonmember && f.missingRowMeaning != missingAbsent {
		return trust.Scoring{}, fmt.Errorf("--missing %s: choose %s or %s", f.missingRowMeaning, missingNonmember, missingAbsent)
	}
	scoring := trust.Scoring{ModelOptions: f.modelOptions, IsMissingAbsent: f.missingRowMeaning == missingAbsent}
	if hasSeed {
		scoring.Seed = &f.seed
	}
	return scoring, nil
}

func (a *app) executeScore(ctx context.Context, path string, scoring trust.Scoring, format tableFormat) error {
	isRun := isDirectory(path)
	if isRun && scoring.IsMissingAbsent {
		return errors.New("--missing applies only to a table, since a run records every absence")
	}

	bar := a.startProgressBar("reading")
	scoring.OnProgress = func(completedCount, roundCount int) {
		formatLabel := func() string { return fmt.Sprintf("%d of %d rounds", completedCount, roundCount) }
		bar.update(float64(completedCount)/float64(roundCount), formatLabel)
	}
	scoreVotes := scoring.ScoreTable
	if isRun {
		scoreVotes = scoring.ScoreRun
	}
	result, err := callInterruptibly(ctx, func() (*trust.ScoringResult, error) { return scoreVotes(ctx, path) })
	bar.close()
	if err != nil {
		return err
	}
	if isRun {
		a.warnIfRunModified(path)
	}

	return a.printTablesWithNotes(format, result, []resultTable{buildScoreTable(result)}, result.Notes)
}

// printTablesWithNotes prints result as JSON, which must contain notes, or else tables followed by notes. After Markdown or LaTeX,
// the notes go to standard error, so that the output remains a valid document.
func (a *app) printTablesWithNotes(format tableFormat, result any, tables []resultTable, notes []string) error {
	return a.printResultInFormat(format, result, func(w io.Writer) {
		writeTables(w, format, tables)
		if format != tableFormatPlain {
			w = a.stderr
		}
		for _, note := range notes {
			fmt.Fprintln(w, "note:", sanitizeText(note))
		}
	})
}

// buildScoreTable returns a table with a row for each validator, from the most suspect.
func buildScoreTable(result *trust.ScoringResult) resultTable {
	table := resultTable{
		title:           fmt.Sprintf("Trust under %s after %d rounds, from the most suspect", result.Model, result.RoundCount),
		header:          []string{"validator", "tier", "score", "verdicts", "dissents", "absent", "proposer", "penalty", "proofs"},
		textColumnCount: 2,
	}
	for _, validator := range result.Validators {
		proofCount := undefinedText
		if validator.ProofCount != nil {
			proofCount = strconv.FormatInt(*validator.ProofCount, 10)
		}
		table.addRow(
			newTextCell(validator.Name),
			newTextCell(validator.Tier),
			newFormattedCell("%.1f", validator.Score),
			newFormattedCell("%d", validator.VerdictCount),
			newFormattedCell("%d", validator.DissentCount),
			newFormattedCell("%.1f%%", 100*validator.AbsenceRate),
			newTextCell(formatMetric("%.3f", validator.ProposerScore)),
			newTextCell(formatMetric("%.3f", validator.Penalty)),
			newTextCell(proofCount),
		)
	}
	return table
}
