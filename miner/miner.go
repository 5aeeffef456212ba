package miner

import (
	"fmt"
	"math"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Miner simulates one node's search for blocks.
//
// For each block it draws the required work from Exp(1), and consumes that work at a rate of hashrate / difficulty per
// block time. The exponential distribution is memoryless, so this is equivalent to drawing a new find time whenever the
// rate changes, but has two advantages. A miner's nth block needs the same work in every variant of a scenario, which
// reduces the variance of paired comparisons, and a new tip with the same difficulty needs no rescheduling.
type Miner struct {
	Strategy
	node units.Node
	// hashrateShare is the node's share of the network's initial hashrate.
	hashrateShare float64
	emitRow       func(trace.Row)
	// random supplies the required work and the nonce of each block.
	random keyed.Stream

	// parent is the block that the miner is extending.
	parent *chain.Block
	// hashrate is hashrateShare scaled by the strategy's Power and by faults.
	hashrate             float64
	blocksPerMicrosecond float64
	// remainingWork is the part of the Exp(1) variate that was not yet consumed at workUpdateTime.
	remainingWork  float64
	workUpdateTime units.Time
	// findTime is the time at which remainingWork reaches 0, or units.Never.
	findTime units.Time
	// jobExpiryTime is the time at which the strategy's Power or the difficulty may change, or units.Never.
	jobExpiryTime units.Time
}

// New returns the miner of node, which has hashrateShare of the network's initial hashrate. The miner passes its block
// rows and labels to emitRow. It is idle until the first call of UpdateMiningJob.
func New(node units.Node, hashrateShare float64, strategy Strategy, seed int64, emitRow func(trace.Row)) Miner {
	m := Miner{
		Strategy:      strategy,
		node:          node,
		hashrateShare: hashrateShare,
		emitRow:       emitRow,
		findTime:      units.Never,
		jobExpiryTime: units.Never,
	}
	m.random.Key = keyed.New(seed, "mining").With(int64(node))
	m.remainingWork = m.random.Exp()
	return m
}

// Deadline returns the time at which the miner next finds a block or needs a call of UpdateMiningJob.
func (m *Miner) Deadline() units.Time { return min(m.findTime, m.jobExpiryTime) }

// UpdateMiningJob queries the strategy for the parent and the hashrate, and reschedules the next block if the block rate
// has changed. hashrateScale multiplies the hashrate, and is 0 while the node is down. UpdateMiningJob panics if the
// result of the strategy's Power is invalid.
func (m *Miner) UpdateMiningJob(minerContext *Situation, hashrateScale float64) {
	rules := minerContext.Rules
	m.parent = m.Parent(minerContext)

	// A Power that follows a sine can be slightly negative at its minimum. The negated comparison also rejects NaN.
	const roundingTolerance = 1e-9
	fraction, until := m.Power(minerContext, m.parent)
	if !(fraction >= -roundingTolerance) || until <= minerContext.Now {
		panic(fmt.Sprintf("miner: at %s, the Power method of %s returned the fraction %v until %s; "+
			"the fraction must be at least 0, and until must be a later time or units.Never", minerContext.Now, m.node, fraction, until))
	}
	m.jobExpiryTime = until

	hashrate := m.hashrateShare * fraction * hashrateScale
	if hashrate != m.hashrate {
		m.hashrate = hashrate
		m.emitRow(&trace.Label{At: minerContext.Now, Kind: trace.LabelHashrate, Node: m.node, Value: hashrate})
	}

	// If the target depends on the timestamp, the job expires at the next change of the target. This also applies when
	// fraction is 0, because the strategy may be waiting for a lower difficulty.
	var timestamp int64
	if findTargetChange := rules.difficultyRule.Changes; findTargetChange != nil && m.hashrateShare*hashrateScale > 0 {
		timestamp = m.Stamp(minerContext, m.parent)
		secondsUntilChange := findTargetChange(m.parent, timestamp) - timestamp
		clockAtChange := units.Time(minerContext.ClockSeconds()+secondsUntilChange) * units.Second
		m.jobExpiryTime = min(m.jobExpiryTime, minerContext.Now+clockAtChange-minerContext.Clock)
	}

	blocksPerMicrosecond := 0.0
	if m.hashrate > 0 {
		blocksPerMicrosecond = m.hashrate / (rules.Next(m.parent, timestamp) * float64(rules.BlockTime))
	}
	if blocksPerMicrosecond != m.blocksPerMicrosecond {
		consumedWork := float64(m.blocksPerMicrosecond * float64(minerContext.Now-m.workUpdateTime))
		m.remainingWork = max(m.remainingWork-consumedWork, 0)
		m.blocksPerMicrosecond = blocksPerMicrosecond
		m.scheduleNextBlock(minerContext.Now)
	}
}

// scheduleNextBlock computes findTime from remainingWork, which must be up to date at now. findTime is always after now.
func (m *Miner) scheduleNextBlock(now units.Time) {
	m.workUpdateTime = now
	m.findTime = units.Never
	// At a rate of 0 the delay is +Inf or NaN, and the comparison is false.
	delayMicroseconds := m.remainingWork / m.blocksPerMicrosecond
	if delayMicroseconds < float64(units.Never) {
		m.findTime = now + max(units.Time(math.Ceil(delayMicroseconds)), 1)
	}
}

// FindBlock returns the block that the miner finds at minerContext.Now, or nil if none is due yet. It adds the block to the
// store and emits its row. The caller must call UpdateMiningJob afterward.
func (m *Miner) FindBlock(minerContext *Situation) *chain.Block {
	if minerContext.Now < m.findTime {
		return nil
	}

	rules := minerContext.Rules
	ownName := m.node.String()
	header := chain.Header{Parent: m.parent.ID, Height: m.parent.Height + 1}
	header.Time = m.Stamp(minerContext, m.parent)
	header.Target = rules.getConstraintsAt(m.parent, header.Time).target
	header.Nonce = m.random.Uint64()
	header.Vote = m.Vote(minerContext)
	header.Miner = m.Name(minerContext, ownName)
	header.Transactions = rules.selectTransactions(m.node, minerContext.Now, m.parent)
	block := rules.Store.InternHeader(header)

	m.emitRow(rules.NewBlockRow(block, minerContext.Now))
	if rules.Workload != nil {
		m.emitRow(trace.NewBlockBody(minerContext.Now, block.Name, block.Transactions))
	}
	if block.Miner != ownName {
		m.emitRow(&trace.Label{At: minerContext.Now, Kind: trace.LabelAlias, Node: m.node, Name: block.Miner, Block: block.Name})
	}

	m.remainingWork = m.random.Exp()
	m.scheduleNextBlock(minerContext.Now)
	return block
}
