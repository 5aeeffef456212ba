package orchestrator

import (
	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

var defenseTables = listTables(&trace.Flag{}, &trace.DefenseStep{}, &trace.Penalty{}, &trace.GovernanceEvent{})

// newDefenseComponent returns the defense's tables and, if the scenario has a defense, its agents and scorers.
// With or without one, it has a detectionFeedback for each adaptive adversary that requests feedback.
func newDefenseComponent(env *componentEnv) (component, error) {
	s := env.scenario
	defense := component{tables: defenseTables}

	var agent *defenseagent.Agent
	if s.HasDefense() {
		scorer := &defenseScorer{
			componentEnv:    env,
			detectionScorer: analysis.NewDefenseScorer(env.chainScorer, s.Defense.Theta, float64(s.Defense.Alpha)),
			deployment:      newDefenseDeployment(s),
		}
		agent = scorer.deployment.agent
		defense.agents = scorer.deployment.listAgents()
		defense.observeRow = scorer.observeRow
		defense.updateSummary = scorer.updateSummary
		defense.isPenalized = agent.IsPenalized
	}

	for _, attacker := range s.FilterAdversaries[adversary.AdaptiveMiner]() {
		if interval := attacker.FeedbackInterval(); interval > 0 {
			defense.derivers = append(defense.derivers, &detectionFeedback{
				attacker:     attacker,
				groundTruth:  env.chainScorer.GroundTruth,
				agent:        agent,
				nextSendTime: attacker.Common().StartTime() + interval,
			})
		}
	}
	return defense, nil
}

// IsPenalized reports whether the defense's public ledger freezes or forfeits a share of the reward for block, a row of this run.
func (e *Execution) IsPenalized(block *trace.Block) bool {
	for i := range e.run.components {
		if isPenalized := e.run.components[i].isPenalized; isPenalized != nil && isPenalized(block) {
			return true
		}
	}
	return false
}

// detectionFeedback is a deriver that periodically sends an adaptive adversary the number of its blocks that the defense flagged,
// which a real attacker could read from the public ledger. The defense cannot send this number itself, because it must not know
// which blocks are the adversary's.
type detectionFeedback struct {
	attacker    adversary.AdaptiveMiner
	groundTruth *analysis.GroundTruth
	// agent is nil without a defense, and then no block is flagged.
	agent        *defenseagent.Agent
	nextSendTime units.Time
	// recentBlocks are the blocks of all miners since the last feedback. They are attributed only in Step,
	// because the alias label that identifies a block's miner may be emitted after the block.
	recentBlocks []*trace.Block
}

// Observe implements [trace.Agent]. It collects the blocks that are mined during the attack.
func (f *detectionFeedback) Observe(row trace.Row) {
	if block, ok := row.(*trace.Block); ok && f.attacker.Common().Attacks(block.At) {
		f.recentBlocks = append(f.recentBlocks, block)
	}
}

// Step implements [trace.Agent]. Once per feedback interval, it sends the block counts to each of the adversary's nodes.
func (f *detectionFeedback) Step(now units.Time, output trace.AgentOutput) {
	if now < f.nextSendTime {
		return
	}

	attackerNodes := f.attacker.Common().Nodes
	feedback := &trace.DetectionFeedback{}
	for _, block := range f.recentBlocks {
		if !attackerNodes.Contains(f.groundTruth.ResolveMiner(block)) {
			continue
		}
		feedback.Mined++
		if f.agent != nil && f.agent.IsPenalized(block) {
			feedback.Flagged++
		}
	}
	for _, node := range attackerNodes.Nodes {
		output.SendCommand(node, feedback)
	}

	f.recentBlocks = nil
	f.nextSendTime += f.attacker.FeedbackInterval()
}

// defenseScorer combines the detection metrics, which need the labels, with the ledger that the defense agent maintains.
type defenseScorer struct {
	*componentEnv
	detectionScorer *analysis.DefenseScorer
	deployment      *defenseDeployment
	observerTipID   string
}

func (d *defenseScorer) observeRow(row trace.Row) {
	if tip, ok := row.(*trace.TipChange); ok {
		d.observerTipID = tip.ID
	}
	d.deployment.observeRow(row)
	d.detectionScorer.Observe(row)
}

func (d *defenseScorer) updateSummary(summary *analysis.Summary, endTime units.Time) {
	if err := d.deployment.agent.Err(); err != nil {
		summary.DowngradeStatus(analysis.StatusInvalid, err.Error())
	}
	d.deployment.updateSummary(summary)
	d.detectionScorer.Score(summary, endTime)

	balance := d.deployment.agent.Balance()
	summary.Defense.Controller = new(d.scenario.Defense.Controller.Kind)
	summary.Defense.Ledger = analysis.LedgerMetrics{
		Mined:     &balance.Mined,
		Paid:      &balance.Paid,
		Held:      &balance.Held,
		Frozen:    &balance.Frozen,
		Forfeited: &balance.Forfeited,
	}
	summary.Notes = append(summary.Notes, BuildDefenseNotes(d.scenario, d.chainScorer, d.observerTipID, endTime)...)
}
