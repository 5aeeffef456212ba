package predictions

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/experiment/stats"
)

// Report is the result of an [Evaluation].
type Report struct {
	Split string `json:"split"`
	// AUC is the pooled AUC of the predictions. With two roles, it is the mean of theirs.
	AUC float64 `json:"auc"`
	// Baselines maps each baseline's name to its pooled AUC, on the nodes of its role.
	Baselines map[string]float64 `json:"baselines"`
	Roles     []RoleReport       `json:"roles"`
	// IgnoredRowCount counts the valid rows for other splits, other roles and unobserved nodes.
	IgnoredRowCount int      `json:"ignored_rows"`
	Notes           []string `json:"notes"`
}

// RoleReport compares the predictions with the baselines on the nodes of one role.
type RoleReport struct {
	Role string `json:"role"`
	NodeCounts
	Predictions AUCEstimates     `json:"predictions"`
	Baselines   []BaselineReport `json:"baselines"`
}

// NodeCounts counts the evaluated nodes of one role, and the runs and seeds that have any.
type NodeCounts struct {
	RunCount       int `json:"runs"`
	SeedCount      int `json:"seeds"`
	NodeCount      int `json:"nodes"`
	AdversaryCount int `json:"adversaries"`
	// DormantCount counts the adversaries whose attack never began.
	DormantCount int `json:"dormant"`
}

// AUCEstimates contains both kinds of AUC, or differences of them. Each interval is a jackknife over seeds, which Count counts.
type AUCEstimates struct {
	Pooled stats.Estimate `json:"pooled"`
	PerRun stats.Estimate `json:"per_run"`
}

// BaselineReport contains the AUCs of one baseline.
type BaselineReport struct {
	Name string `json:"name"`
	AUCEstimates
	// Difference is the AUC of the predictions minus that of the baseline, paired by seed.
	Difference AUCEstimates `json:"difference"`
}

// countNodes counts the evaluated nodes of role in runs.
func countNodes(runs []*dataset.Run, role string) NodeCounts {
	var counts NodeCounts
	for _, runIndexes := range groupRunsBySeed(runs, role) {
		counts.SeedCount++
		counts.RunCount += len(runIndexes)
	}
	for _, run := range runs {
		for node := range iterateScoredNodes(run, role) {
			counts.NodeCount++
			if node.IsAdversary {
				counts.AdversaryCount++
			}
			if node.IsAdversary && !node.HasAttacked {
				counts.DormantCount++
			}
		}
	}
	return counts
}

// groupRunsBySeed returns the indexes of the runs that have an evaluated node of role, in a group for each seed.
// The variants of one seed share their attackers and their early events, so only seeds are independent.
func groupRunsBySeed(runs []*dataset.Run, role string) [][]int {
	runIndexesBySeed := map[int64][]int{}
	for runIndex, run := range runs {
		for range iterateScoredNodes(run, role) {
			runIndexesBySeed[run.Seed] = append(runIndexesBySeed[run.Seed], runIndex)
			break
		}
	}

	var groups [][]int
	for _, seed := range slices.Sorted(maps.Keys(runIndexesBySeed)) {
		groups = append(groups, runIndexesBySeed[seed])
	}
	return groups
}

// aucPair contains both kinds of AUC of one model.
type aucPair struct{ pooled, perRun stats.Jackknife }

func computeAUCs(runIndexesBySeed [][]int, getScores func(runIndex int) stats.ClassScores) aucPair {
	clusters := make([][]stats.ClassScores, len(runIndexesBySeed))
	for i, runIndexes := range runIndexesBySeed {
		for _, runIndex := range runIndexes {
			clusters[i] = append(clusters[i], getScores(runIndex))
		}
	}
	return aucPair{pooled: stats.ComputePooledAUC(clusters), perRun: stats.ComputeMeanAUC(clusters)}
}

func (p aucPair) subtractBaseline(baseline aucPair) aucPair {
	return aucPair{pooled: p.pooled.Subtract(baseline.pooled), perRun: p.perRun.Subtract(baseline.perRun)}
}

func (p aucPair) buildEstimates() AUCEstimates {
	return AUCEstimates{Pooled: p.pooled.Estimate(), PerRun: p.perRun.Estimate()}
}

// reportBuilder contains all scores for the runs of a split.
type reportBuilder struct {
	runs []*dataset.Run
	file *predictionFile
	// scoresByRun is in the order of runs.
	scoresByRun     []map[string]runScores
	baselinesByRole map[string][]baseline
}

// buildReport returns the report on roles. unobservables lists the features that were exported although no participant observes them.
func (b *reportBuilder) buildReport(roles []string, unobservables []dataset.Omission) *Report {
	report := &Report{Split: b.runs[0].Split, Baselines: map[string]float64{}, IgnoredRowCount: len(b.file.scores), Notes: []string{}}
	for _, role := range roles {
		roleReport := b.buildRoleReport(role)
		report.Roles = append(report.Roles, roleReport)
		report.AUC += *roleReport.Predictions.Pooled.Mean / float64(len(roles))
		for _, baseline := range roleReport.Baselines {
			report.Baselines[baseline.Name] = *baseline.Pooled.Mean
		}
		report.IgnoredRowCount -= roleReport.NodeCount
		report.Notes = append(report.Notes, b.listRoleNotes(&roleReport)...)
	}

	if report.IgnoredRowCount > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("%d rows are not evaluated: they are for another split or role, "+
			"or for a node that the features do not show", report.IgnoredRowCount))
	}
	if len(unobservables) > 0 {
		report.Notes = append(report.Notes, "the data set has features that no participant observes, which may reveal the labels")
	}
	return report
}

func (b *reportBuilder) buildRoleReport(role string) RoleReport {
	runIndexesBySeed := groupRunsBySeed(b.runs, role)
	predictionAUCs := computeAUCs(runIndexesBySeed, func(runIndex int) stats.ClassScores {
		run := b.runs[runIndex]
		return splitByLabel(run, role, func(name string) float64 { return b.file.getScore(run, name) })
	})

	report := RoleReport{Role: role, NodeCounts: countNodes(b.runs, role), Predictions: predictionAUCs.buildEstimates()}
	for baselineIndex, baseline := range b.baselinesByRole[role] {
		baselineAUCs := computeAUCs(runIndexesBySeed, func(runIndex int) stats.ClassScores {
			return b.scoresByRun[runIndex][role].scoresByBaseline[baselineIndex]
		})
		report.Baselines = append(report.Baselines, BaselineReport{
			Name:         baseline.name,
			AUCEstimates: baselineAUCs.buildEstimates(),
			Difference:   predictionAUCs.subtractBaseline(baselineAUCs).buildEstimates(),
		})
	}
	return report
}

// listRoleNotes returns the facts without which the numbers in report would mislead.
func (b *reportBuilder) listRoleNotes(report *RoleReport) (notes []string) {
	addNote := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }

	shortRunCount := 0
	for _, runIndex := range slices.Concat(groupRunsBySeed(b.runs, report.Role)...) {
		if !b.scoresByRun[runIndex][report.Role].hasEvidence {
			shortRunCount++
		}
	}
	switch {
	case shortRunCount > 0 && report.Role == dataset.RoleValidator:
		addNote("%d of %d runs have no PBFT round, so the trust models give all their validators one score", shortRunCount, report.RunCount)
	case shortRunCount > 0:
		addNote("%d of %d runs are shorter than three defense windows, so variance and detector give all their miners one score",
			shortRunCount, report.RunCount)
	}

	if report.DormantCount > 0 {
		addNote("%d of the %d adversaries among the %ss never attacked; they count as adversaries, unlike in a run's summary",
			report.DormantCount, report.AdversaryCount, report.Role)
	}
	pooled := report.Predictions.Pooled
	switch {
	case pooled.Margin == nil:
		addNote("an interval needs adversaries and honest %ss in at least two seeds; export runs of more seeds", report.Role)
	case *pooled.High < 0.5:
		addNote("the predictions rank adversaries below honest %ss; a higher score must mean more suspect", report.Role)
	}
	return notes
}
