package scenario

import (
	"github.com/wavetank/wavetank/miner"
)

// Notes returns a message for each key of the scenario, and each property in its input files, that its run does not use,
// and for adversaries that exceed the tolerance of a registered protocol.
func (s *Scenario) Notes() []string {
	notes := append([]string{}, s.unusedKeyNotes...)
	if s.Layout != nil {
		for _, property := range s.Layout.UnusedProperties {
			notes = append(notes, property.Note)
		}
	}
	return append(notes, s.listToleranceNotes()...)
}

// listUnusedKeyNotes describes the keys that have no effect without another key. They are not errors, since a sweep may vary the other.
func (s *Scenario) listUnusedKeyNotes() (notes []string) {
	// A stored scenario sets every key, so only a value other than the default counts.
	usesBlockSize := s.Workload.IsEnabled() || s.Network.HasRateLimit() || s.Network.PacketLoss > 0 || s.Mining.MissingTransactions > 0
	if s.Mining.BlockSize != miner.DefaultConfig().BlockSize && !usesBlockSize {
		notes = append(notes, "mining.block_size does nothing while network.bandwidth, uplink and downlink are unlimited")
	}
	if s.Mining.MissingTransactions > 0 && s.Mining.Relay != miner.RelayCompact {
		notes = append(notes, "mining.missing_transactions does nothing unless mining.relay is compact")
	}
	return append(notes, s.Trust.ListUnusedKeyNotes()...)
}
