package orchestrator

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// BuildAdversaryLabels returns one label for each node of each adversary of s, in order of adversary name.
// The label's value is the node's hashrate share if the adversary mines, and otherwise 0.
func BuildAdversaryLabels(s *scenario.Scenario) []*trace.Label {
	var labels []*trace.Label
	for _, name := range s.AdversaryNames() {
		choice := s.Adversaries[name]
		base := choice.Value.Common()
		for _, node := range base.Nodes.Nodes {
			label := &trace.Label{At: base.StartTime(), Kind: trace.LabelAdversary, Node: node, Name: name, Detail: choice.Kind}
			if adversary.IsMiner(choice.Value) {
				label.Value = s.HashrateShares[node]
			}
			labels = append(labels, label)
		}
	}
	return labels
}
