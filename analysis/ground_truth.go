package analysis

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// honestGroup is the name of the miner group that consists of all honest miners.
const honestGroup = ""

// GroundTruth records, from a run's labels, which nodes belong to an adversary and which node mined each block.
type GroundTruth struct {
	// adversaryLabelsByNode has at most two labels for a node: one of a mining adversary and one of a voting adversary.
	adversaryLabelsByNode map[units.Node][]*trace.Label
	// minerByAliasedBlock maps the ID of each block that was mined under a synthetic name to the node that mined it.
	minerByAliasedBlock map[string]units.Node
	// unstartedGroups contains, in ascending order, the names of the mining adversaries whose attack never began. They keep their own
	// groups, and also count toward the rewards and the hashes of the honest group. SetEndTime sets it.
	unstartedGroups []string
}

// NewGroundTruth returns a GroundTruth with no labels, in which every node is honest.
func NewGroundTruth() *GroundTruth {
	return &GroundTruth{
		adversaryLabelsByNode: map[units.Node][]*trace.Label{},
		minerByAliasedBlock:   map[string]units.Node{},
	}
}

// Observe records an adversary label or an alias label, and ignores other kinds.
func (g *GroundTruth) Observe(label *trace.Label) {
	switch label.Kind {
	case trace.LabelAdversary:
		if label.Node == units.NoNode {
			return
		}
		g.adversaryLabelsByNode[label.Node] = append(g.adversaryLabelsByNode[label.Node], label)
	case trace.LabelAlias:
		g.minerByAliasedBlock[label.Block] = label.Node
	}
}

// SetEndTime records that the run stopped at endTime, so that the miners whose attack had not started count as honest.
func (g *GroundTruth) SetEndTime(endTime units.Time) {
	var names []string
	for node := range g.adversaryLabelsByNode {
		if label := g.FindMiningLabel(node); label != nil && !startsBefore(label, endTime) {
			names = append(names, label.Name)
		}
	}
	slices.Sort(names)
	g.unstartedGroups = slices.Compact(names)
}

// IsHonestUntil reports whether no attack of node starts before endTime. With the end time of a run, it is therefore true for
// the nodes of an adversary whose attack never began. It is also true for units.NoNode.
func (g *GroundTruth) IsHonestUntil(node units.Node, endTime units.Time) bool {
	return !startsBefore(g.FindMiningLabel(node), endTime) && !startsBefore(g.FindVotingLabel(node), endTime)
}

// startsBefore reports whether an adversary label, which is nil for an honest node, has an attack that starts before endTime.
func startsBefore(label *trace.Label, endTime units.Time) bool {
	return label != nil && label.At < endTime
}

// FindMiningLabel returns the label of the mining adversary that node belongs to, or nil if there is none.
func (g *GroundTruth) FindMiningLabel(node units.Node) *trace.Label {
	return g.findAdversaryLabel(node, true)
}

// FindVotingLabel returns the label of the voting adversary that node belongs to, or nil if there is none.
func (g *GroundTruth) FindVotingLabel(node units.Node) *trace.Label {
	return g.findAdversaryLabel(node, false)
}

// findAdversaryLabel returns node's mining label if isMining is true, and otherwise its voting label.
// Only a mining label has a positive Value, which is the node's share of the hashrate.
func (g *GroundTruth) findAdversaryLabel(node units.Node, isMining bool) *trace.Label {
	for _, label := range g.adversaryLabelsByNode[node] {
		if (label.Value > 0) == isMining {
			return label
		}
	}
	return nil
}

// MinerGroup returns the name of the mining adversary that node belongs to, or "" for an honest miner.
func (g *GroundTruth) MinerGroup(node units.Node) string {
	if label := g.FindMiningLabel(node); label != nil {
		return label.Name
	}
	return honestGroup
}

// ResolveMiner returns the node that mined block, even if its header carries a synthetic name.
// It returns units.NoNode if the name is not a node's and no alias label covers the block.
func (g *GroundTruth) ResolveMiner(block *trace.Block) units.Node {
	if node, isAliased := g.minerByAliasedBlock[block.ID]; isAliased {
		return node
	}
	var node units.Node
	if err := node.UnmarshalText([]byte(block.Miner)); err != nil {
		return units.NoNode
	}
	return node
}

// ResolveHonestMiner returns the node that mined block, or units.NoNode if that node is unknown or had started a mining attack.
func (g *GroundTruth) ResolveHonestMiner(block *trace.Block) units.Node {
	node := g.ResolveMiner(block)
	if startsBefore(g.FindMiningLabel(node), block.At+1) {
		return units.NoNode
	}
	return node
}

// resolveMinerGroup returns the miner group that mined block.
func (g *GroundTruth) resolveMinerGroup(block *trace.Block) string {
	return g.MinerGroup(g.ResolveMiner(block))
}

// resolveMiningLabel returns the label of the adversary node that mined block, or nil if an honest miner did.
func (g *GroundTruth) resolveMiningLabel(block *trace.Block) *trace.Label {
	return g.FindMiningLabel(g.ResolveMiner(block))
}
