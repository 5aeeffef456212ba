package netem

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("lognormal", "Each message's delay is drawn from a log-normal distribution.",
		func() Latency { return &LognormalLatency{Median: 2 * units.Second, Sigma: 0.53} })
	config.Register("constant", "Every message has the same delay.",
		func() Latency { return &ConstantLatency{Delay: 100 * units.Millisecond} })
	config.Register("uniform", "Each message's delay is drawn uniformly between min and max.",
		func() Latency { return &UniformLatency{Min: 50 * units.Millisecond, Max: 150 * units.Millisecond} })
}

// Latency is a latency model: the configuration of one kind of network.latency. An implementation is
// registered with [config.Register].
type Latency interface {
	// Delays returns the delays between the nodes of graph. Any random choice must be a function of seed.
	Delays(graph *topologies.Graph, seed int64) (Delays, error)
}

// Delays defines a message's one-way delay as the base delay of its link multiplied by a random factor.
type Delays struct {
	// Base returns the base delay of a link, which must not be negative. It is called once for each link,
	// including the links between validators that are not edges of the graph.
	Base func(from, to units.Node) (units.Time, error)
	// Factor is the quantile function of the factor, or nil if the factor is always 1.
	Factor func(p float64) float64
	// Map is the map whose links determine the delays, or nil if there is none.
	Map *topologies.Map

	// matrix is the matrix that determines the delays, or nil if there is none.
	matrix *topologies.Matrix
}

// newConstantBaseDelay returns a [Delays.Base] function that gives every link the same delay.
func newConstantBaseDelay(delay units.Time) func(from, to units.Node) (units.Time, error) {
	return func(_, _ units.Node) (units.Time, error) { return delay, nil }
}

// LognormalLatency draws delays from the same log-normal distribution on every link.
type LognormalLatency struct {
	Median units.Time `yaml:"median" above:"0s" max:"1d" help:"Median one-way delay."`
	Sigma  float64    `yaml:"sigma" min:"0" max:"2" help:"Standard deviation of the delay's logarithm."`
}

// Delays implements [Latency].
func (c *LognormalLatency) Delays(*topologies.Graph, int64) (Delays, error) {
	return Delays{Base: newConstantBaseDelay(c.Median), Factor: newLognormalQuantileFunc(c.Sigma)}, nil
}

// ConstantLatency gives all messages the same delay.
type ConstantLatency struct {
	Delay units.Time `yaml:"delay" above:"0s" max:"1d" help:"One-way delay."`
}

// Delays implements [Latency].
func (c *ConstantLatency) Delays(*topologies.Graph, int64) (Delays, error) {
	return Delays{Base: newConstantBaseDelay(c.Delay)}, nil
}

// UniformLatency draws delays from the same uniform distribution on every link.
type UniformLatency struct {
	Min units.Time `yaml:"min" above:"0s" max:"1d" help:"Minimum one-way delay."`
	Max units.Time `yaml:"max" above:"0s" max:"1d" help:"Maximum one-way delay."`
}

// Check implements [config.Checker].
func (c *UniformLatency) Check() error {
	if c.Max < c.Min {
		return config.Errorf("max", "%s is less than min (%s)", c.Max, c.Min)
	}
	return nil
}

// Delays implements [Latency].
func (c *UniformLatency) Delays(*topologies.Graph, int64) (Delays, error) {
	relativeWidth := float64(c.Max-c.Min) / float64(c.Min)
	return Delays{
		Base:   newConstantBaseDelay(c.Min),
		Factor: func(p float64) float64 { return 1 + float64(relativeWidth*p) },
	}, nil
}
