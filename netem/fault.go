package netem

import (
	"errors"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("partition", "Disconnects the selected nodes from all others, or from peers. They stay connected to each other.",
		func() Fault { return &PartitionFault{} })
	config.Register("crash", "Stops the selected nodes. They restart with their previous state and request the blocks that they missed.",
		func() Fault { return &CrashFault{} })
	config.Register("latency", "Changes the delay of the messages that the selected nodes send and receive.",
		func() Fault { return &LatencyFault{Factor: 1} })
	config.Register("loss", "Drops a share of the messages that the selected nodes send and receive.",
		func() Fault { return &LossFault{Rate: 0.2} })
	config.Register("clock_skew", "Offsets the selected nodes' clocks, which affects the timestamps that they write and accept.",
		func() Fault { return &ClockSkewFault{Offset: units.Hour} })
	config.Register("hashrate", "Multiplies the selected nodes' hashrate.",
		func() Fault { return &HashrateFault{Factor: 0.5} })
}

// Fault is the configuration of one entry in a scenario's faults list. An implementation embeds [Scope],
// which provides Where, and is registered with [config.Register]. It may also embed [LinkScope] and [MessageScope].
type Fault interface {
	// Where returns the time interval of the fault and the nodes that it affects.
	Where() *Scope
	// Effect returns what the fault does to those nodes during that interval.
	Effect() Effect
}

// Scope contains the scenario keys that all faults have: the start time, the duration and the affected nodes.
type Scope struct {
	At    units.Time      `yaml:"at" help:"The start time of the fault."`
	For   units.Time      `yaml:"for,omitempty" above:"0s" help:"The duration of the fault. Default: until the end of the run."`
	Nodes units.Selection `yaml:"nodes,omitempty" help:"The nodes that the fault affects. Default: all. Required for a partition."`
}

// Where returns s. A type that embeds Scope thereby implements this method of [Fault].
func (s *Scope) Where() *Scope { return s }

// EndTime returns the first instant after the fault, or units.Never if For is 0.
func (s *Scope) EndTime() units.Time {
	if s.For == 0 {
		return units.Never
	}
	return s.At + s.For
}

// IsActive reports whether now is in the interval [At, EndTime()).
func (s *Scope) IsActive(now units.Time) bool { return s.At <= now && now < s.EndTime() }

// Effect describes what a fault does to the nodes in its [Scope]. The zero value has no effect.
type Effect struct {
	// Cut drops every frame between an affected node and an unaffected node that is in flight at any time during the fault.
	Cut bool
	// Down stops the nodes, and drops every frame to them that is in flight at any time during the fault.
	Down bool
	// Loss is the probability that a frame sent to or from the nodes is dropped.
	Loss float64
	// Stretch multiplies the delay of a frame sent to or from the nodes by 1 + Stretch. It must be at least -1.
	Stretch float64
	// Delay is added to the delay of those frames after Stretch is applied. It must not be negative.
	Delay units.Time
	// Skew is added to the nodes' clocks.
	Skew units.Time
	// Surge multiplies the nodes' hashrate by 1 + Surge.
	Surge float64
}

// AffectsFrames reports whether the effect drops or delays frames on the links of running nodes.
func (e *Effect) AffectsFrames() bool { return e.Cut || e.Loss > 0 || e.hasDelayEffect() }

// PartitionFault splits the network into the selected nodes and all others.
type PartitionFault struct {
	Scope     `yaml:",inline"`
	LinkScope `yaml:",inline"`
}

// Effect implements [Fault].
func (*PartitionFault) Effect() Effect { return Effect{Cut: true} }

// CrashFault stops the selected nodes for the duration of the fault.
type CrashFault struct {
	Scope `yaml:",inline"`
}

// Effect implements [Fault].
func (*CrashFault) Effect() Effect { return Effect{Down: true} }

// LatencyFault changes the delay on the links of the selected nodes.
type LatencyFault struct {
	Scope     `yaml:",inline"`
	LinkScope `yaml:",inline"`
	Factor    units.Ratio `yaml:"factor" min:"1%" max:"1000000" help:"The multiplier of each message's delay."`
	Delay     units.Time  `yaml:"delay" max:"30d" help:"The time that is added to each delay after the multiplication."`
}

// Check implements [config.Checker]. It rejects a fault that has no effect.
func (c *LatencyFault) Check() error {
	if c.Effect() == (Effect{}) {
		return errors.New("has no effect with factor 1 and delay 0s; give a factor such as 10, or a delay such as 5s")
	}
	return nil
}

// Effect implements [Fault].
func (c *LatencyFault) Effect() Effect { return Effect{Stretch: float64(c.Factor) - 1, Delay: c.Delay} }

// LossFault drops messages at random on the links of the selected nodes.
type LossFault struct {
	Scope        `yaml:",inline"`
	LinkScope    `yaml:",inline"`
	MessageScope `yaml:",inline"`
	Rate         units.Share `yaml:"rate" above:"0%" help:"The share of messages that are dropped, of those that network.loss does not drop."`
}

// Effect implements [Fault].
func (c *LossFault) Effect() Effect { return Effect{Loss: float64(c.Rate)} }

// ClockSkewFault offsets the clocks of the selected nodes. It does not affect their timers.
type ClockSkewFault struct {
	Scope  `yaml:",inline"`
	Offset units.Time `yaml:"offset" min:"-3650d" max:"3650d" help:"The time that is added to the clocks. A negative value sets them back."`
}

// Effect implements [Fault].
func (c *ClockSkewFault) Effect() Effect { return Effect{Skew: c.Offset} }

// HashrateFault scales the hashrate of the selected nodes, which models removing or adding hardware.
type HashrateFault struct {
	Scope  `yaml:",inline"`
	Factor units.Ratio `yaml:"factor" max:"1000" help:"The multiplier of the nodes' hashrate: 0 stops their mining, and 3 triples it."`
}

// Effect implements [Fault].
func (c *HashrateFault) Effect() Effect { return Effect{Surge: float64(c.Factor) - 1} }
