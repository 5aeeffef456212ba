package analysis

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// DeploymentMetrics identifies the policy that the defense ran, and reports whether the nodes that ran it agreed.
type DeploymentMetrics struct {
	// PolicyHash is the hash of the policy file.
	PolicyHash *string `json:"policy"`
	Pinned     *bool   `json:"pinned"`
	Signed     *bool   `json:"signed"`
	Inference  *string `json:"inference"`

	// StateCount counts the states that the policy evaluated under fixed-point inference.
	StateCount *int64 `json:"states"`
	// FloatAgreement is the share of those states in which float32 inference selects the same action.
	FloatAgreement *float64 `json:"float_agreement"`

	// NodeCount counts the nodes that ran the defense on their own chains, under every_node.
	NodeCount *int64 `json:"nodes"`
	// CheckCount counts the rounds of those nodes that were compared with another node's round on the same block,
	// and DisagreementCount those that differed.
	CheckCount        *int64 `json:"checks"`
	DisagreementCount *int64 `json:"disagreements"`
	// Agreed reports whether DisagreementCount is 0. It is nil if no rounds were compared.
	Agreed *bool `json:"agreed"`
}

// GovernanceMetrics counts the defense agent's proposals by the stages that they reached.
type GovernanceMetrics struct {
	ProposedCount   *int64 `json:"proposed"`
	PassedCount     *int64 `json:"passed"`
	RejectedCount   *int64 `json:"rejected"`
	ActivatedCount  *int64 `json:"activated"`
	RolledBackCount *int64 `json:"rolled_back"`
}

// GovernanceScorer computes [GovernanceMetrics] from the governance table. The zero value is ready to use.
type GovernanceScorer struct {
	// Events contains the governance events that no reorg reverted.
	Events []*trace.GovernanceEvent
}

// Observe records a governance event, or discards the events that a [trace.FlagRewound] row reverts. It ignores other rows.
func (g *GovernanceScorer) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Flag:
		if row.Kind == trace.FlagRewound {
			g.Events = slices.DeleteFunc(g.Events, func(event *trace.GovernanceEvent) bool { return event.Height > row.Height })
		}
	case *trace.GovernanceEvent:
		g.Events = append(g.Events, row)
	}
}

// ComputeMetrics returns the metrics of the rows observed so far.
func (g *GovernanceScorer) ComputeMetrics() GovernanceMetrics {
	countByKind := map[string]int64{}
	for _, event := range g.Events {
		countByKind[event.Kind]++
	}
	return GovernanceMetrics{
		ProposedCount:   new(countByKind[trace.GovernanceProposed]),
		PassedCount:     new(countByKind[trace.GovernancePassed]),
		RejectedCount:   new(countByKind[trace.GovernanceRejected]),
		ActivatedCount:  new(countByKind[trace.GovernanceActivated]),
		RolledBackCount: new(countByKind[trace.GovernanceRolledBack]),
	}
}
