package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wavetank/wavetank/analysis/labels"
	"github.com/wavetank/wavetank/units"
)

// minPlacementSeedCount is the number of seeds from which a regularity in an adversary's nodes is unlikely to be a coincidence.
const minPlacementSeedCount = 5

// hashrateTolerance is the relative difference up to which two hashrates count as equal, so that 33% of three nodes is an equal share.
const hashrateTolerance = 0.05

// hasEqualHashrates reports whether all nodes of a run start with the same hashrate, apart from churn.
func hasEqualHashrates(scenario *storedScenario, run *labels.Run) bool {
	hasUnequalShare := func(node units.Node) bool {
		label := run.GroundTruth.FindMiningLabel(node)
		return label != nil && math.Abs(label.Value*float64(scenario.nodeCount)-1) > hashrateTolerance
	}
	return scenario.hasEqualHonestHashrates && !slices.ContainsFunc(units.ListFirstNodes(scenario.nodeCount), hasUnequalShare)
}

// placement records the regularities in the nodes of one adversary across runs.
type placement struct {
	firstNodes []string
	// isFixedVoter is true if it is a voting adversary with the same nodes in every run.
	// Proposers take turns in order of node index, so a classifier can learn its turn.
	isFixedVoter bool
	// isExcludedMiner is true if it is a mining adversary that never has a node in the committee. A validator proposes its own
	// blocks without a delay, which links its two names, so a classifier can learn that those miners are honest.
	isExcludedMiner bool
	// isUnequalMiner is true if it is a mining adversary in a run with unequal hashrates. Its nodes' hashrates never come from the honest
	// miners' distribution, so a classifier can learn their share of the blocks.
	isUnequalMiner bool
	// seeds contains up to minPlacementSeedCount distinct seeds.
	seeds []int64
}

// placementTracker finds the adversaries that their scenario places in a way that random names cannot hide.
// Its keys describe an adversary and its scenario.
type placementTracker map[string]*placement

func (t placementTracker) recordRun(scenarioName string, seed int64, nodes []Node, areHashratesEqual bool) {
	isValidator := map[string]bool{}
	nodesByAdversary := map[string][]Node{}
	for _, node := range nodes {
		if node.Role == RoleValidator {
			isValidator[node.SourceNode] = true
		}
		if node.IsAdversary && node.SourceName == node.SourceNode {
			nodesByAdversary[node.Adversary] = append(nodesByAdversary[node.Adversary], node)
		}
	}

	for adversary, adversaryNodes := range nodesByAdversary {
		var sourceNodes []string
		for _, node := range adversaryNodes {
			sourceNodes = append(sourceNodes, node.SourceNode)
		}
		slices.Sort(sourceNodes)
		key := fmt.Sprintf("the adversary %q of the scenario %q", adversary, scenarioName)
		isMiner := adversaryNodes[0].Role == RoleMiner
		if t[key] == nil {
			t[key] = &placement{firstNodes: sourceNodes, isFixedVoter: !isMiner, isExcludedMiner: isMiner}
		}

		placement := t[key]
		hasValidator := slices.ContainsFunc(sourceNodes, func(node string) bool { return isValidator[node] })
		placement.isFixedVoter = placement.isFixedVoter && slices.Equal(sourceNodes, placement.firstNodes)
		placement.isExcludedMiner = placement.isExcludedMiner && len(isValidator) > 0 && !hasValidator
		placement.isUnequalMiner = placement.isUnequalMiner || (isMiner && !areHashratesEqual)
		if len(placement.seeds) < minPlacementSeedCount && !slices.Contains(placement.seeds, seed) {
			placement.seeds = append(placement.seeds, seed)
		}
	}
}

func (t placementTracker) listNotes() []string {
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(t)) {
		placement := t[key]
		if len(placement.seeds) < minPlacementSeedCount {
			continue
		}
		if placement.isFixedVoter {
			notes = append(notes, fmt.Sprintf("%s has the same nodes on every seed, so the order of proposers reveals them; "+
				"set its nodes to the count %d, which each seed draws anew", key, len(placement.firstNodes)))
		}
		if placement.isExcludedMiner {
			notes = append(notes, key+" is never a validator, so the committee's times reveal some honest miners; "+
				"classify miners from blocks and chain alone, or make every node a validator")
		}
		if placement.isUnequalMiner {
			notes = append(notes, key+" mines with other hashrates than the honest nodes, so block counts can reveal it without any attack; "+
				"set mining.hashrate.kind to equal, and each adversary's hashrate to its share of the nodes")
		}
	}
	return notes
}
