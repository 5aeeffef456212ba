package difficulty

import "github.com/wavetank/wavetank/chain"

func init() {
	Register("fixed", "The difficulty never changes.", func() Config { return &Fixed{} })
}

// Fixed gives every block the target of the genesis block.
type Fixed struct{}

// Rule implements [Config].
func (*Fixed) Rule(int64) Rule {
	return Rule{Next: func(parent *chain.Block, _ int64) chain.Target { return parent.Target }}
}
