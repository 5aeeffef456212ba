package predictions

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/experiment/stats"
	"github.com/wavetank/wavetank/experiment/trust"
)

var allRoles = []string{dataset.RoleValidator, dataset.RoleMiner}

// Evaluation compares a table of predictions with the baselines on one split of a data set.
type Evaluation struct {
	Split string
	// Role is the only role to evaluate. If it is empty, each role is evaluated that has an adversary and an honest node in the split.
	Role string
	// TrustOptions configures the baselines of validators.
	TrustOptions trust.ModelOptions
	Pool         parallel.Pool
}

// runScores contains the baselines' scores for the nodes of one role in one run.
type runScores struct {
	// scoresByBaseline is in the order of the role's baselines.
	scoresByBaseline []stats.ClassScores
	hasEvidence      bool
}

// Run evaluates the table at predictionsPath. It validates the whole table before it computes a baseline.
func (e Evaluation) Run(ctx context.Context, datasetDirectory, predictionsPath string) (*Report, error) {
	if err := e.validateOptions(); err != nil {
		return nil, err
	}
	baselinesByRole, err := listBaselines(e.TrustOptions)
	if err != nil {
		return nil, err
	}
	source, err := dataset.Open(datasetDirectory)
	if err != nil {
		return nil, err
	}
	allRuns, err := source.ListRuns(ctx)
	if err != nil {
		return nil, err
	}

	runs := slices.DeleteFunc(slices.Clone(allRuns), func(run *dataset.Run) bool { return run.Split != e.Split })
	roles, err := e.selectRoles(runs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", datasetDirectory, err)
	}
	file, err := readFile(predictionsPath, allRuns)
	if err != nil {
		return nil, err
	}
	for _, role := range roles {
		if err := file.validateCoverage(runs, role); err != nil {
			return nil, err
		}
	}

	scoresByRun, err := e.scoreRuns(ctx, source, len(runs), roles, baselinesByRole)
	if err != nil {
		return nil, err
	}
	builder := reportBuilder{runs: runs, file: file, scoresByRun: scoresByRun, baselinesByRole: baselinesByRole}
	return builder.buildReport(roles, source.Included), nil
}

func (e Evaluation) validateOptions() error {
	if !slices.Contains(dataset.Splits, e.Split) {
		return fmt.Errorf("--split %s: choose from %s", e.Split, strings.Join(dataset.Splits, ", "))
	}
	if e.Role != "" && !slices.Contains(allRoles, e.Role) {
		return fmt.Errorf("--role %s: choose from %s", e.Role, strings.Join(allRoles, ", "))
	}
	return nil
}

// selectRoles returns the roles to evaluate on runs, which are those of the split.
func (e Evaluation) selectRoles(runs []*dataset.Run) ([]string, error) {
	if len(runs) == 0 {
		return nil, fmt.Errorf("the %s split has no run; export runs of more seeds, or choose another --split", e.Split)
	}
	candidates := allRoles
	if e.Role != "" {
		candidates = []string{e.Role}
	}

	var roles, descriptions []string
	for _, role := range candidates {
		counts := countNodes(runs, role)
		descriptions = append(descriptions, fmt.Sprintf("%d of %d %ss", counts.AdversaryCount, counts.NodeCount, role))
		if counts.AdversaryCount > 0 && counts.AdversaryCount < counts.NodeCount {
			roles = append(roles, role)
		}
	}
	switch {
	case len(roles) == 0:
		return nil, fmt.Errorf("an AUC needs adversaries and honest nodes, but in the %s split %s are adversaries",
			e.Split, strings.Join(descriptions, " and "))
	case !slices.Contains(roles, dataset.RoleValidator) && (e.TrustOptions.PolicyPath != "" || len(e.TrustOptions.Overrides) > 0):
		return nil, fmt.Errorf("--policy and --set configure the trust models, but only the role %s is evaluated", roles[0])
	}
	return roles, nil
}

// scoreRuns returns the baselines' scores by role for each of the runCount runs of the split, in the order of the data set.
func (e Evaluation) scoreRuns(
	ctx context.Context, source *dataset.Dataset, runCount int, roles []string, baselinesByRole map[string][]baseline,
) ([]map[string]runScores, error) {
	// Each job takes the next run from the data set, so only one run for each worker is in memory.
	queue := newRunQueue(ctx, source, e.Split)
	defer queue.stop()

	scoresByRun := make([]map[string]runScores, runCount)
	_, err := parallel.Collect(ctx, e.Pool, runCount, func(ctx context.Context, _ int) (struct{}, error) {
		runIndex, run, err := queue.takeRun()
		if err != nil {
			return struct{}{}, err
		}
		scoresByRun[runIndex], err = scoreRun(ctx, run, roles, baselinesByRole)
		if err != nil {
			return struct{}{}, fmt.Errorf("%s: the run %s: %w", source.Directory, run.ID, err)
		}
		return struct{}{}, nil
	})
	return scoresByRun, err
}

// scoreRun returns the scores of the baselines of each of roles.
func scoreRun(ctx context.Context, run *dataset.Run, roles []string, baselinesByRole map[string][]baseline) (map[string]runScores, error) {
	features, err := extractFeatures(run)
	if err != nil {
		return nil, err
	}

	scoresByRole := map[string]runScores{}
	for _, role := range roles {
		scores := runScores{hasEvidence: features.hasEvidence(role)}
		for _, baseline := range baselinesByRole[role] {
			scoreByName, err := baseline.computeScores(ctx, features)
			if err != nil {
				return nil, err
			}
			classScores := splitByLabel(run, role, func(name string) float64 { return scoreByName[name] })
			scores.scoresByBaseline = append(scores.scoresByBaseline, classScores)
		}
		scoresByRole[role] = scores
	}
	return scoresByRole, nil
}

// iterateScoredNodes yields the nodes of run that are evaluated in role: those that the features show.
func iterateScoredNodes(run *dataset.Run, role string) iter.Seq[dataset.Node] {
	return func(yield func(dataset.Node) bool) {
		for _, node := range run.Nodes {
			if node.Role == role && node.IsObserved && !yield(node) {
				return
			}
		}
	}
}

// splitByLabel returns the scores of the evaluated nodes of role, with the adversaries as the positives.
func splitByLabel(run *dataset.Run, role string, getScore func(name string) float64) stats.ClassScores {
	var scores stats.ClassScores
	for node := range iterateScoredNodes(run, role) {
		if node.IsAdversary {
			scores.Positives = append(scores.Positives, getScore(node.Name))
		} else {
			scores.Negatives = append(scores.Negatives, getScore(node.Name))
		}
	}
	return scores
}
