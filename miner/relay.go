package miner

import "github.com/wavetank/wavetank/units"

// The values of Config.Relay.
const (
	RelayPush     = "push"
	RelayAnnounce = "announce"
	RelayCompact  = "compact"
)

// IsAnnounced reports whether a node announces the header of a new block, instead of sending the block unrequested.
func (c *Config) IsAnnounced() bool { return c.Relay == RelayAnnounce || c.Relay == RelayCompact }

// CountMessagesPerHop returns the maximum number of consecutive messages that bring a block to a neighbor, if none is lost.
func (c *Config) CountMessagesPerHop() int64 {
	switch c.Relay {
	case RelayAnnounce:
		return 3
	case RelayCompact:
		return 5
	default:
		return 1
	}
}

// ComputeHopDelay returns the time from one node's acceptance of a block to its neighbor's, on a link that delays an empty message
// by linkDelay and a full block by blockDelay.
func (c *Config) ComputeHopDelay(linkDelay, blockDelay units.Time) units.Time {
	return units.Time(c.CountMessagesPerHop()-1)*linkDelay + blockDelay + c.ValidationTime
}
