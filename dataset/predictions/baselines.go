package predictions

// This file computes the scores of the baselines from the features of one run.

import (
	"context"
	"fmt"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/defenseagent/detect"
	"github.com/wavetank/wavetank/experiment/trust"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/units"
)

// baseline is a built-in model for the nodes of one role.
type baseline struct {
	name string
	// computeScores returns the scores by node name. A node without one has no evidence against it, which is a score of 0.
	computeScores func(ctx context.Context, features *runFeatures) (map[string]float64, error)
}

// runFeatures is the input of the baselines. It has no label, and in particular not the run's seed.
type runFeatures struct {
	// validatorNames is indexed by validator index.
	validatorNames []string
	history        *trustagent.History
	// chain is the final best chain, from height 1.
	chain        []detect.Block
	windowBlocks int
}

// listBaselines returns the baselines of each role.
func listBaselines(options trust.ModelOptions) (map[string][]baseline, error) {
	configs, err := options.BuildConfigForEachModel()
	if err != nil {
		return nil, err
	}

	var trustBaselines []baseline
	for _, config := range configs {
		trustBaselines = append(trustBaselines, newTrustBaseline(config))
	}
	return map[string][]baseline{
		dataset.RoleValidator: trustBaselines,
		dataset.RoleMiner: {
			{name: "block_share", computeScores: computeBlockShares},
			newDetectorBaseline("variance", (*detect.Detector).ScoreByVariance),
			newDetectorBaseline("detector", (*detect.Detector).ScoreOperators),
		},
	}, nil
}

// newTrustBaseline returns the baseline whose score is 100 minus a validator's trust after the last round.
func newTrustBaseline(defaultConfig trustagent.Config) baseline {
	const maxTrust = 100
	computeScores := func(ctx context.Context, features *runFeatures) (map[string]float64, error) {
		config := defaultConfig
		config.ResolveDefaults(len(features.validatorNames))
		agent, err := trustagent.New(config, features.history.Validators, trust.DefaultScoringSeed)
		if err != nil {
			return nil, err
		}

		finalScores, err := agent.ScoreHistory(ctx, features.history)
		scoreByName := map[string]float64{}
		for validatorIndex, row := range finalScores.Rows {
			scoreByName[features.validatorNames[validatorIndex]] = maxTrust - row.Score
		}
		return scoreByName, err
	}
	return baseline{name: defaultConfig.Model.Kind, computeScores: computeScores}
}

// newDetectorBaseline returns the baseline whose score is the greatest that scoreChain gives a miner at any height.
func newDetectorBaseline(name string, scoreChain func(*detect.Detector) *detect.Evidence) baseline {
	return baseline{name: name, computeScores: func(_ context.Context, features *runFeatures) (map[string]float64, error) {
		return detect.ComputePeakScores(features.chain, features.windowBlocks, scoreChain), nil
	}}
}

// computeBlockShares scores each miner by its share of the best chain. It shows how much of an AUC the attackers' size explains.
func computeBlockShares(_ context.Context, features *runFeatures) (map[string]float64, error) {
	shareByName := map[string]float64{}
	for _, block := range features.chain {
		shareByName[block.Operator]++
	}
	for name := range shareByName {
		shareByName[name] /= float64(len(features.chain))
	}
	return shareByName, nil
}

// extractFeatures returns the input of the baselines.
func extractFeatures(run *dataset.Run) (*runFeatures, error) {
	features := &runFeatures{windowBlocks: int(run.Protocol.DefenseWindow)}
	for _, node := range run.Nodes {
		if node.Role == dataset.RoleValidator {
			features.validatorNames = append(features.validatorNames, node.Name)
		}
	}

	var err error
	features.history, err = trustagent.NewHistory(units.ListFirstNodes(len(features.validatorNames)), run.Rounds, run.Votes, run.Proofs)
	if err != nil {
		return nil, err
	}
	if len(run.Blocks) > 0 {
		features.chain, err = buildChain(run)
	}
	return features, err
}

// buildChain returns the detector's input for the final best chain of a run with mining.
func buildChain(run *dataset.Run) ([]detect.Block, error) {
	if window := run.Protocol.DefenseWindow; window < detect.MinWindowBlocks || window > detect.MaxWindowBlocks {
		return nil, fmt.Errorf("defense_window is %d, which is not from %d to %d", window, detect.MinWindowBlocks, detect.MaxWindowBlocks)
	}
	blockByID := map[string]*trace.Block{}
	for _, block := range run.Blocks {
		blockByID[block.ID] = block
	}

	chain := make([]detect.Block, len(run.BestChain))
	for i, row := range run.BestChain {
		block := blockByID[row.ID]
		if block == nil || block.Height != int64(i+1) || block.Difficulty <= 0 {
			return nil, fmt.Errorf("the chain's block %.40q is not a block at height %d with a positive difficulty", row.ID, i+1)
		}

		// No table contains the genesis block, so the first block is given the target interval, as in a live defense.
		intervalSeconds := run.Protocol.BlockTime.Seconds()
		if i > 0 {
			intervalSeconds = float64(block.TimestampSeconds - blockByID[run.BestChain[i-1].ID].TimestampSeconds)
		}
		chain[i] = detect.Block{Operator: block.Miner, IntervalSeconds: intervalSeconds, Difficulty: block.Difficulty}
	}
	return chain, nil
}

// hasEvidence reports whether the run is long enough for the trust models, or for the detectors, to score any node of role.
func (f *runFeatures) hasEvidence(role string) bool {
	if role == dataset.RoleValidator {
		return !f.history.IsEmpty()
	}
	return len(f.chain) >= detect.WarmupBins*detect.ComputeBinSize(f.windowBlocks)
}
