package netem

import (
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// Config is the network section of a scenario.
type Config struct {
	Topology   config.Choice[topologies.Config] `yaml:"topology" only:"pow,hybrid" or_with:"gossip" help:"The gossip graph. Validators also have direct links to each other."`
	Latency    config.Choice[Latency]           `yaml:"latency" help:"The one-way delay of each message. Default: links if the topology has coordinates, and otherwise lognormal."`
	Loss       units.Share                      `yaml:"loss" help:"The share of messages that are lost."`
	PacketLoss units.Share                      `yaml:"packet_loss,omitempty" max:"50%" help:"The share of packets that are lost. As in TCP, each is sent again, which delays its message and the later ones on its link."`
	Bandwidth  units.BitRate                    `yaml:"bandwidth" help:"The capacity of each link, in each direction."`
	Uplink     NodeRates                        `yaml:"uplink,omitempty" help:"The rate at which a node sends, shared by its links: one rate, a list of classes of nodes, or file for the values of the graph or matrix file. Default: unlimited."`
	Downlink   NodeRates                        `yaml:"downlink,omitempty" help:"The same for the rate at which a node receives."`
}

// DefaultConfig returns the configuration of a scenario that has no network section.
func DefaultConfig() Config {
	return Config{
		Topology: config.NewChoice[topologies.Config]("regular"),
		Latency:  config.NewChoice[Latency]("lognormal"),
	}
}

// HasRateLimit reports whether the time that a message takes depends on a link's or a node's rate.
func (c *Config) HasRateLimit() bool {
	return c.Bandwidth > 0 || c.Uplink.IsLimited() || c.Downlink.IsLimited()
}
