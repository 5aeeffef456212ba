package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/trust"
)

// trainTrustFlags are the flags of wavetank train trust.
type trainTrustFlags struct {
	output       trainingOutputFlags
	episodeCount int
	seed         int64
	overrides    []string
}

// trustTrainingResult is the JSON result of wavetank train trust.
type trustTrainingResult struct {
	trainingResult
	// Runs contains the scores that the trained policy assigns to the validators of each training run.
	Runs []trust.ScoredRun `json:"runs"`
}

func (a *app) newTrainTrustCommand() *cobra.Command {
	var flags trainTrustFlags
	cmd := &cobra.Command{
		Use:   "trust RUN...",
		Short: "Train the trust agent on finished runs, and score their validators",
		Long: `Trains the trust agent on the votes in one or more run directories, regardless of the trust model that they
used. An episode is one pass over one run, and the runs are used in round-robin order. No label is read.`,
		Example: `  wavetank run trust --engine memory --out runs/a
  wavetank train trust runs/a --out trained
  wavetank run trust --seed 2 --set trust.policy=trained/policy.json`,
		Args: requireAtLeastOneArgument("one or more run directories"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeTrainTrust(cmd.Context(), args, &flags) },
	}

	flags.output.addFlags(cmd)
	flagSet := cmd.Flags()
	flagSet.IntVar(&flags.episodeCount, "episodes", 50, "train for `N` episodes")
	flagSet.Int64Var(&flags.seed, "seed", 1, "the seed `N` of the initial weights, the exploration and the batches")
	flagSet.StringArrayVar(&flags.overrides, "set", nil, "override a trust key of the runs' scenarios, as `trust.key=value` (repeatable)")
	return cmd
}

func (a *app) executeTrainTrust(ctx context.Context, runDirectories []string, flags *trainTrustFlags) error {
	dataset, err := trust.OpenDataset(runDirectories, flags.overrides)
	if err != nil {
		return err
	}
	for _, runDirectory := range runDirectories {
		a.warnIfRunModified(runDirectory)
	}

	trainingConfig, err := dataset.BuildTrainingConfig(flags.episodeCount, flags.seed)
	if err != nil {
		return err
	}
	output, err := a.runTraining(ctx, flags.output, trainingConfig)
	if err != nil {
		return err
	}

	scoredRuns, err := dataset.ScoreRuns(output.policy)
	if err != nil {
		return err
	}
	result := trustTrainingResult{trainingResult: newTrainingResult(output), Runs: scoredRuns}
	return a.printResult(result, result.writeText)
}

func (r trustTrainingResult) writeText(w io.Writer) {
	r.writeHeadline(w)

	episode := r.LastEpisode
	fmt.Fprintf(w, "last episode: reward %.0f at epsilon %.3f; ", episode.Reward, episode.Epsilon)
	fmt.Fprintf(w, "%.1f%% of verdicts predicted, where always predicting agreement gets %.1f%%\n",
		100*episode.Measures["accuracy"], 100*episode.Measures["agreed"])

	for _, run := range r.Runs {
		fmt.Fprintf(w, "\n%s\n", run.Directory)
		writeTrustScores(w, run)
	}
}

// writeTrustScores writes a table with one row per validator of run.
func writeTrustScores(w io.Writer, run trust.ScoredRun) {
	columns := newRightAlignedColumnWriter(w)
	defer columns.Flush()

	fmt.Fprintln(columns, "node\tscore\ttier\tcorrect\tfault\tproposer\tpenalty\tproofs\tabsent\t")
	for _, validator := range run.Scores {
		fmt.Fprintf(columns, "%s\t%.1f\t%s\t%.3f\t%.3f\t%.3f\t%.3f\t%d\t%.3f\t\n",
			validator.Node, validator.Score, validator.Tier, validator.CorrectRate, validator.FaultRate,
			validator.ProposerScore, validator.Penalty, validator.ProofCount, validator.AbsenceRate)
	}
}
