package cpu

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

// The kinds of the key cpu.
const (
	KindModeled = "modeled"
	KindNone    = "none"
)

func init() {
	config.Register(KindModeled, "Each operation occupies the node's one processor for a fixed time.",
		func() Model { return new(DefaultCosts()) })
	config.Register(KindNone, "Operations take no time.", func() Model { return &none{} })
}

// Model is the value of the key cpu.
type Model interface {
	// GetCosts returns the costs that are charged.
	GetCosts() Costs
}

// Costs contains the time of each operation.
type Costs struct {
	Signature    units.Time `yaml:"signature" max:"10s" help:"The time to create a signature."`
	Verification units.Time `yaml:"verification" max:"10s" help:"The time to verify a signature."`
	Message      units.Time `yaml:"message" max:"10s" help:"The time to receive a direct message, apart from its signatures."`
}

// DefaultCosts returns costs of the same order of magnitude as Ed25519 and a libp2p stream on one core.
func DefaultCosts() Costs {
	return Costs{Signature: 20 * units.Microsecond, Verification: 50 * units.Microsecond, Message: 15 * units.Microsecond}
}

// GetCosts implements [Model].
func (c *Costs) GetCosts() Costs { return *c }

// ComputeTime returns the total time of the given numbers of operations.
func (c Costs) ComputeTime(signatureCount, verificationCount, messageCount int64) units.Time {
	return units.Time(signatureCount)*c.Signature + units.Time(verificationCount)*c.Verification + units.Time(messageCount)*c.Message
}

// ComputePhaseTime returns a member's time for a phase in which each of memberCount members sends a signed message to every other.
func (c Costs) ComputePhaseTime(memberCount int) units.Time {
	peerCount := int64(max(memberCount-1, 0))
	return c.ComputeTime(1, peerCount, peerCount)
}

type none struct{}

func (*none) GetCosts() Costs { return Costs{} }
