package adversary

import (
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("double_spend", "Repeatedly makes a payment, waits for its confirmations, and reverts it by publishing a private chain.",
		func() Config {
			return &DoubleSpend{Mining: DefaultMining(), Confirmations: 6, InitialLeadBlocks: 1, MaxDeficitBlocks: 20}
		})
}

// DoubleSpend configures an attack that reverts a confirmed payment with a private chain. Of two chains
// with equal work, nodes keep the one that they received first, so the private chain needs strictly more work.
type DoubleSpend struct {
	Mining            `yaml:",inline"`
	Confirmations     int64 `yaml:"confirmations" min:"1" max:"100000" help:"The number of confirmations that the merchant requires, including the block that contains the payment."`
	InitialLeadBlocks int64 `yaml:"head_start" min:"0" max:"100" help:"The private lead, in blocks, that the adversary waits for before it pays. With 1 and a constant difficulty, its success probability matches the standard formula, in which a tie counts as a success."`
	MaxDeficitBlocks  int64 `yaml:"give_up" min:"1" max:"100000" help:"The adversary abandons an attempt when it is this many blocks behind the public chain."`
}

// Mine implements [Miner].
func (c *DoubleSpend) Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy {
	member := c.joinPool(nodeContext)
	return member.wrapStrategy(&doubleSpendStrategy{Strategy: honest, config: c, node: nodeContext.Node, member: member})
}

// doubleSpendStrategy is the strategy of one node of a [DoubleSpend] adversary. The leader alternates between two
// states: building the initial lead, and an attempt, which lasts from the payment until it publishes or abandons.
type doubleSpendStrategy struct {
	privateChainStrategy
	config *DoubleSpend
	node   units.Node
	member *poolMember
	// paymentHeight is the height of the public block that contains the payment, or 0 between attempts.
	paymentHeight int64
}

// Release advances the current attempt, and returns the private chain if the attempt succeeds.
func (d *doubleSpendStrategy) Release(s *miner.Situation) []*chain.Block {
	if !d.member.isLeader(s.Now) {
		return d.interruptAttempt(s)
	}

	if d.paymentHeight != 0 {
		switch {
		case d.shouldAbandonAttempt(s):
			d.finishAttempt(s, "")
		case d.canRevertPayment(s):
			blocks := d.withheldBlocks
			d.finishAttempt(s, blocks[0].Name)
			return blocks
		default:
			return nil
		}
	}

	d.prepareAttempt(s)
	return nil
}

// interruptAttempt resets the state without a label, which leaves the current attempt unfinished. It returns the private
// chain if that leads, because its blocks still earn their rewards.
func (d *doubleSpendStrategy) interruptAttempt(s *miner.Situation) (blocks []*chain.Block) {
	if d.hasUsableLead(s) {
		blocks = d.withheldBlocks
	}
	d.discardPrivateChain()
	d.paymentHeight = 0
	return blocks
}

// hasUsableLead reports whether the private chain has more work than the public chain, and extends the final block.
func (d *doubleSpendStrategy) hasUsableLead(s *miner.Situation) bool {
	return d.privateTip != nil && d.privateTip.Total.Gt(&s.Tip.Total) && d.privateTip.Extends(s.Final)
}

// shouldAbandonAttempt reports whether the private chain conflicts with a final block or is MaxDeficitBlocks behind.
func (d *doubleSpendStrategy) shouldAbandonAttempt(s *miner.Situation) bool {
	return !d.privateTip.Extends(s.Final) || s.Tip.Height-d.privateTip.Height >= d.config.MaxDeficitBlocks
}

// canRevertPayment reports whether the payment is confirmed and the private chain has more work than the public chain.
func (d *doubleSpendStrategy) canRevertPayment(s *miner.Situation) bool {
	confirmationCount := s.Tip.Height - d.paymentHeight + 1
	return confirmationCount >= d.config.Confirmations && d.privateTip.Total.Gt(&s.Tip.Total)
}

// prepareAttempt restarts the private chain at the public tip unless it is ahead and extends the final block.
// It makes the payment, in the next public block, once the lead is InitialLeadBlocks.
func (d *doubleSpendStrategy) prepareAttempt(s *miner.Situation) {
	if !d.hasUsableLead(s) {
		d.privateTip = s.Tip
		d.withheldBlocks = nil
	}

	if d.privateTip.Height-s.Tip.Height >= d.config.InitialLeadBlocks {
		d.paymentHeight = s.Tip.Height + 1
		s.Trace.Emit(&trace.Label{At: s.Now, Kind: trace.LabelPayment, Node: d.node})
	}
}

// finishAttempt emits the label of the attempt's end and resets the state. conflictingBlockName identifies the
// first block of the published private chain, and is empty if the attempt was abandoned.
func (d *doubleSpendStrategy) finishAttempt(s *miner.Situation, conflictingBlockName string) {
	s.Trace.Emit(&trace.Label{At: s.Now, Kind: trace.LabelDoubleSpend, Node: d.node, Block: conflictingBlockName})
	d.discardPrivateChain()
	d.paymentHeight = 0
}
