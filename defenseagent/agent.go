package defenseagent

import (
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Agent runs a [Defense] on the confirmed blocks of one node's best chain. It implements [trace.Agent].
type Agent struct {
	chainView
	defense *Defense
	// err is the failure of the controller, after which no block is evaluated.
	err error
}

// NewAgent returns an agent that follows the observer's best chain, from the rows that it observes. c must be resolved.
func NewAgent(c *Config, controller Controller) *Agent {
	return NewReplicaAgent(c, controller, map[string]*trace.Block{})
}

// NewReplicaAgent returns an agent that follows the tip that is passed to [Agent.SetTip].
// The caller adds that tip and its ancestors to blockByID, which several agents may share.
func NewReplicaAgent(c *Config, controller Controller, blockByID map[string]*trace.Block) *Agent {
	return &Agent{blockByID: blockByID, defense: NewDefense(c, controller)}
}

// SetTip sets the last block of the best chain. It takes effect in the next call of [Agent.Step].
func (a *Agent) SetTip(tip *trace.Block) { a.tip = tip }

// Step implements [trace.Agent]. It evaluates the newly confirmed blocks, and emits the rows of the rounds that they complete.
func (a *Agent) Step(now units.Time, output trace.AgentOutput) {
	if a.err == nil {
		a.err = a.syncDefense(a.defense.config.Confirmations, now, output)
	}
}

// Err returns the failure of the controller, or nil. After a failure, the agent's decisions are incomplete.
func (a *Agent) Err() error { return a.err }

// Finish evaluates the remaining blocks, including the unconfirmed ones, and emits a [trace.Penalty] for each penalized block.
func (a *Agent) Finish(endTime units.Time, output trace.AgentOutput) {
	if a.err == nil {
		a.err = a.syncDefense(tipDepth, endTime, output)
	}
	a.defense.finalizeLedger(a.defense.extractor.pendingEntries)
	for _, row := range a.defense.BuildPenaltyRows(a.Blocks()) {
		output.Emit(row)
	}
}

// syncDefense rewinds the defense if there was a reorg, and adds the blocks of the best chain that are at least minDepth deep.
func (a *Agent) syncDefense(minDepth int, now units.Time, output trace.AgentOutput) error {
	forkHeight, newBlocks := a.diffBestChain(a.Blocks(), minDepth)
	if forkHeight < len(a.Blocks()) {
		hasRevertedRound, err := a.defense.Rewind(forkHeight)
		if err != nil {
			return err
		}
		if hasRevertedRound {
			output.Emit(&trace.Flag{At: now, Height: int64(forkHeight), Kind: trace.FlagRewound})
		}
	}

	for _, block := range newBlocks {
		result, err := a.defense.AddBlock(block)
		if err != nil {
			return err
		}
		if result == nil {
			continue
		}
		for _, row := range a.defense.BuildTraceRows(result, now) {
			output.Emit(row)
		}
	}
	return nil
}

// Blocks returns the chain that the defense has received, from height 1.
func (a *Agent) Blocks() []*trace.Block { return a.defense.Blocks() }

// IsPenalized reports whether block is in [Agent.Blocks], and its penalty share is frozen or forfeited.
func (a *Agent) IsPenalized(block *trace.Block) bool {
	return containsBlock(a.Blocks(), block) && a.defense.IsPenalized(int(block.Height))
}

// Balance returns the ledger's totals, in block rewards.
func (a *Agent) Balance() trace.Balance { return a.defense.Balance() }

// Ballot returns the votes that are open after the latest round. It returns the zero value without a [Governor].
func (a *Agent) Ballot() trace.Ballot {
	if governor, isGoverned := a.defense.controller.(Governor); isGoverned {
		return governor.Ballot()
	}
	return trace.Ballot{}
}
