package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/papers"
)

// quickSeedCount is the number of seeds for reproduce --quick.
const quickSeedCount = 5

// reproduceFlags are the flags of wavetank reproduce.
type reproduceFlags struct {
	reproduction papers.Reproduction
	isQuick      bool
	format       tableFormat
}

func (a *app) newReproduceCommand() *cobra.Command {
	var flags reproduceFlags
	cmd := &cobra.Command{
		Use:   "reproduce",
		Short: "Rerun the experiments of the two papers, and evaluate each claim",
		Long: `Prints each claim of the defense paper and of the trust paper, with the measured value, its 95% confidence
interval, a verdict and the reason. The exit code is 0 regardless of the verdicts.`,
		Example: `  wavetank reproduce --quick
  wavetank reproduce --paper trust --format markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.executeReproduce(cmd.Context(), &flags) },
	}

	flagSet := cmd.Flags()
	flagSet.BoolVar(&flags.isQuick, "quick", false, fmt.Sprintf("use %d seeds", quickSeedCount))
	flagSet.IntVar(&flags.reproduction.SeedCount, "seeds", 30, "use `N` seeds")
	flagSet.Int64Var(&flags.reproduction.FirstSeed, "seed", 6001, "start at the seed `N`")
	flagSet.StringSliceVar(&flags.reproduction.Papers, "paper", nil, "test only this `paper`: defense or trust")
	addFormatFlag(cmd, &flags.format)
	addJobsFlag(cmd, &flags.reproduction.Pool)
	cmd.MarkFlagsMutuallyExclusive("quick", "seeds")
	return cmd
}

func (a *app) executeReproduce(ctx context.Context, flags *reproduceFlags) error {
	reproduction := &flags.reproduction
	if flags.isQuick {
		reproduction.SeedCount = quickSeedCount
	}

	bar := a.startPoolProgressBar(ctx, "reproducing", &reproduction.Pool)
	claims, err := reproduction.Run(ctx)
	bar.close()
	if err != nil {
		return err
	}

	result := map[string]any{"seeds": reproduction.SeedCount, "first_seed": reproduction.FirstSeed, "claims": claims}
	return a.printResultInFormat(flags.format, result, func(w io.Writer) {
		tables := buildClaimTables(claims, reproduction.FirstSeed, reproduction.SeedCount)
		if flags.format == tableFormatPlain {
			writeClaimList(w, tables)
		} else {
			writeTables(w, flags.format, tables)
		}
	})
}

// These are the column indexes of a table of claims.
const (
	claimColumnSection = iota
	claimColumnQuantity
	claimColumnClaimed
	claimColumnMeasured
	claimColumnVerdict
	claimColumnReason
)

var claimTableHeader = []string{
	claimColumnSection:  "section",
	claimColumnQuantity: "claim",
	claimColumnClaimed:  "claimed",
	claimColumnMeasured: "measured",
	claimColumnVerdict:  "verdict",
	claimColumnReason:   "reason",
}

// buildClaimTables returns one table per paper. The claims of each paper must be consecutive.
func buildClaimTables(claims []papers.Claim, firstSeed int64, seedCount int) []resultTable {
	var tables []resultTable
	for i, claim := range claims {
		if i == 0 || claim.Paper != claims[i-1].Paper {
			title := fmt.Sprintf("The %s paper: means over %d seeds from %d, with 95%% intervals", claim.Paper, seedCount, firstSeed)
			tables = append(tables, resultTable{title: title, header: claimTableHeader, textColumnCount: len(claimTableHeader)})
		}

		row := []tableCell{
			claimColumnSection:  newTextCell(claim.Section),
			claimColumnQuantity: newTextCell(claim.Quantity),
			claimColumnClaimed:  newTextCell(cmp.Or(claim.Claimed, "-")),
			claimColumnMeasured: newMeasurementCell(claim, seedCount),
			claimColumnVerdict:  newTextCell(string(claim.Verdict)),
			claimColumnReason:   newTextCell(claim.Reason),
		}
		tables[len(tables)-1].addRow(row...)
	}
	return tables
}

// newMeasurementCell returns the measured value of claim. It appends the number of samples if that differs from seedCount.
func newMeasurementCell(claim papers.Claim, seedCount int) tableCell {
	measured := claim.Measured
	if measured == nil {
		return newTextCell("-")
	}

	cell := newEstimateCell(*measured)
	if measured.Count > 0 && measured.Count != seedCount {
		cell.text = formatSampleCount(measured.Count)
	}
	return cell
}

// writeClaimList writes each row of the claim tables on two lines, because the tables are too wide for a terminal.
func writeClaimList(w io.Writer, tables []resultTable) {
	const verdictWidth = 14
	for _, table := range tables {
		fmt.Fprintf(w, "%s\n\n", table.title)

		_, rows := table.formatCells(plainStyle)
		for _, row := range rows {
			fmt.Fprintf(w, "%-*s %s (%s)\n", verdictWidth, row[claimColumnVerdict], row[claimColumnQuantity], row[claimColumnSection])
			fmt.Fprintf(w, "%*s claimed %s, measured %s. %s\n",
				verdictWidth, "", row[claimColumnClaimed], row[claimColumnMeasured], row[claimColumnReason])
		}
		fmt.Fprintln(w)
	}
}
