package netem

import (
	"errors"

	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// DelayUnit contains the scenario key of the latency models that read delays from a file.
type DelayUnit struct {
	Unit string `yaml:"unit,omitempty" enum:"s,ms,us" help:"The unit of the file's delays. Required if some delay states none, in its value, in the name of its column or attribute, or in a row of units."`
}

// fileLatency is a [Latency] that embeds a [DelayUnit].
type fileLatency interface{ getDelayUnit() *DelayUnit }

func (u *DelayUnit) getDelayUnit() *DelayUnit { return u }

// CheckDelayUnit returns an error only if the key latency.unit is missing and the latency model's file requires it.
func (c Config) CheckDelayUnit(graph *topologies.Graph, seed int64) error {
	if _, readsFile := c.Latency.Value.(fileLatency); !readsFile {
		return nil
	}
	_, err := c.Latency.Value.Delays(graph, seed)
	if !errors.Is(err, topologies.ErrMissingUnit) {
		return nil
	}
	return err
}

// SetMissingDelayUnit sets the key latency.unit to unitSymbol if the latency model's file requires that key. Setting it
// unconditionally would contradict a file that states another unit.
func (c Config) SetMissingDelayUnit(graph *topologies.Graph, seed int64, unitSymbol string) {
	if c.CheckDelayUnit(graph, seed) != nil {
		c.Latency.Value.(fileLatency).getDelayUnit().Unit = unitSymbol
	}
}

// halveRoundTrip returns the one-way delay of a round-trip time. Rounding up keeps a positive delay positive.
func halveRoundTrip(roundTripTime units.Time) units.Time { return (roundTripTime + 1) / 2 }
