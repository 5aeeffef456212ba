package orchestrator

import (
	"fmt"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/controller"
	"github.com/wavetank/wavetank/defenseagent/deployment"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// defenseDeployment has the defense agent of a run, and computes the deployment and governance sections of the defense's metrics.
type defenseDeployment struct {
	config    *defenseagent.Config
	nodeCount int
	agent     *defenseagent.Agent
	// quantizationStats is updated by the defense agent's controller under fixed-point inference.
	quantizationStats controller.QuantizationStats
	// agreementChecker is nil unless every node runs the defense.
	agreementChecker *deployment.AgreementChecker
	governanceScorer analysis.GovernanceScorer
}

// newDefenseDeployment returns the deployment of s, which must have a defense.
func newDefenseDeployment(s *scenario.Scenario) *defenseDeployment {
	d := &defenseDeployment{config: &s.Defense, nodeCount: s.Nodes}
	d.agent = defenseagent.NewAgent(d.config, deployment.NewController(d.config, &d.quantizationStats))
	if d.config.EveryNode {
		d.agreementChecker = deployment.NewAgreementChecker(d.agent)
	}
	return d
}

// listAgents returns the defense agent, followed by the ballot broadcaster if defense.govern needs one.
func (d *defenseDeployment) listAgents() []trace.Agent {
	if d.config.Govern && !d.config.EveryNode {
		return []trace.Agent{d.agent, &ballotBroadcaster{agent: d.agent, nodeCount: d.nodeCount}}
	}
	return []trace.Agent{d.agent}
}

func (d *defenseDeployment) observeRow(row trace.Row) {
	d.governanceScorer.Observe(row)
	if d.agreementChecker != nil {
		d.agreementChecker.Observe(row)
	}
}

func (d *defenseDeployment) updateSummary(summary *analysis.Summary) {
	metrics := &summary.Defense.Deployment
	if d.config.PolicyFile != nil {
		metrics.PolicyHash = new(d.config.PolicyFile.Hash)
		metrics.Pinned = new(d.config.PinnedHash != "")
		metrics.Signed = new(d.config.SignerPath != "")
		metrics.Inference = new(d.config.Inference)
	}
	if d.config.Inference == defenseagent.InferenceFixed {
		stats := d.quantizationStats
		metrics.StateCount = new(stats.StateCount)
		metrics.FloatAgreement = analysis.ComputeRatio(stats.MatchCount, stats.StateCount)
	}

	if d.agreementChecker != nil {
		d.scoreAgreement(summary)
	}
	if d.config.Govern {
		summary.Defense.Governance = d.governanceScorer.ComputeMetrics()
	}
}

// scoreAgreement copies the counts of the agreement check to summary, and fails the run if any check found a disagreement.
func (d *defenseDeployment) scoreAgreement(summary *analysis.Summary) {
	checker := d.agreementChecker
	metrics := &summary.Defense.Deployment
	metrics.NodeCount = new(int64(checker.NodeCount()))
	metrics.CheckCount = new(checker.CheckCount)
	metrics.DisagreementCount = new(checker.DisagreementCount)
	if checker.CheckCount > 0 {
		metrics.Agreed = new(checker.DisagreementCount == 0)
	}

	if checker.FirstFailure != "" {
		summary.DowngradeStatus(analysis.StatusInvalid, checker.FirstFailure)
	}
	if checker.DisagreementCount > 0 {
		reason := fmt.Sprintf("the nodes' defenses disagree in %d of %d checks: %s",
			checker.DisagreementCount, checker.CheckCount, checker.FirstDisagreement)
		summary.DowngradeStatus(analysis.StatusFailed, reason)
	}
}

// ballotBroadcaster is an agent that sends each change of the defense agent's ballot to all nodes. It is needed if the nodes do not
// run the defense themselves, and must step after the defense agent.
type ballotBroadcaster struct {
	agent          *defenseagent.Agent
	nodeCount      int
	lastSentBallot trace.Ballot
}

// Observe implements [trace.Agent]. It ignores all rows.
func (*ballotBroadcaster) Observe(trace.Row) {}

// Step implements [trace.Agent].
func (b *ballotBroadcaster) Step(_ units.Time, output trace.AgentOutput) {
	if ballot := b.agent.Ballot(); ballot != b.lastSentBallot {
		b.lastSentBallot = ballot
		for _, node := range units.ListFirstNodes(b.nodeCount) {
			output.SendCommand(node, &ballot)
		}
	}
}
