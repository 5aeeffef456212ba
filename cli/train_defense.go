package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/defense"
)

// defenseTrainingResult is the JSON result of wavetank train defense.
type defenseTrainingResult struct {
	trainingResult
	// ValidationMetrics are those of the last validation. They are nil if the training run was too short to include one.
	ValidationMetrics map[string]float64 `json:"validation"`
}

func (a *app) newTrainDefenseCommand() *cobra.Command {
	var outputFlags trainingOutputFlags
	training := defense.DefaultTraining()
	cmd := &cobra.Command{
		Use:   "defense",
		Short: "Train the agent that controls the defense's parameters",
		Long: `Records runs of the paper's mix of wave attacks on the memory engine, and trains on them. A step is one round
of the defense. Without flags, it reproduces the bundled policy byte for byte.`,
		Example: `  wavetank train defense --out trained
  wavetank run defense --set defense.controller=dqn --set defense.policy=trained/policy.json
  wavetank train defense --variant plain --paper-reward`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.executeTrainDefense(cmd.Context(), training, outputFlags)
		},
	}

	outputFlags.addFlags(cmd)
	flagSet := cmd.Flags()
	flagSet.StringVar(&training.Controller, "controller", training.Controller, "the `controller` to train: dqn, or the baseline supervised")
	flagSet.Int64Var(&training.Seed, "seed", training.Seed,
		"the seed `N` of the runs, the initial weights, the exploration and the batches")
	flagSet.IntVar(&training.StepCount, "steps", training.StepCount,
		"train for `N` steps; the schedules scale with N, so --resume needs the same value")
	flagSet.IntVar(&training.RunCount, "runs", training.RunCount, "record `N` runs, of which a fifth are held out for validation")
	flagSet.StringSliceVar(&training.Variants, "variant", nil,
		"an ablation from the paper's Table 6, by `name`: "+strings.Join(defense.ListVariants(), ", ")+" (repeatable)")
	flagSet.BoolVar(&training.PaperReward, "paper-reward", false,
		"use the paper's Eq. 8 unmodified, which rewards the agent for flagging no operator")
	flagSet.Float64Var(&training.Weights.FPR, "fpr-weight", training.Weights.FPR, "the `weight` of false positives in the reward")
	flagSet.Float64Var(&training.Weights.Change, "change-weight", training.Weights.Change,
		"the `weight` of parameter changes in the reward")
	flagSet.StringArrayVar(&training.Overrides, "set", nil, "override a key in every run, as `key.path=value` (repeatable)")
	addJobsFlag(cmd, &training.Pool)
	cmd.MarkFlagsMutuallyExclusive("paper-reward", "fpr-weight")
	cmd.MarkFlagsMutuallyExclusive("paper-reward", "change-weight")
	return cmd
}

func (a *app) executeTrainDefense(ctx context.Context, training defense.Training, outputFlags trainingOutputFlags) error {
	// Recording the runs is slow, so bad input is rejected first.
	trainingConfig, err := training.BuildConfig()
	if err != nil {
		return err
	}
	if err := outputFlags.validateTraining(trainingConfig); err != nil {
		return err
	}

	bar := a.startPoolProgressBar(ctx, "recording runs", &training.Pool)
	trainingConfig, err = training.Prepare(ctx)
	bar.close()
	if err != nil {
		return err
	}

	output, err := a.runTraining(ctx, outputFlags, trainingConfig)
	if err != nil {
		return err
	}

	result := defenseTrainingResult{trainingResult: newTrainingResult(output)}
	for _, episode := range output.episodes {
		if episode.Measures != nil {
			result.ValidationMetrics = episode.Measures
		}
	}
	return a.printResult(result, result.writeText)
}

func (r defenseTrainingResult) writeText(w io.Writer) {
	r.writeHeadline(w)
	for _, metricName := range slices.Sorted(maps.Keys(r.ValidationMetrics)) {
		fmt.Fprintf(w, "  %s %.4f\n", strings.ReplaceAll(metricName, "_", " "), r.ValidationMetrics[metricName])
	}
}
