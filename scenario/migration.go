package scenario

// This file has every change that a scenario needs if it is stored in a run or sweep directory of an earlier format version.

import (
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/trace"
)

// migrateFormat sets the keys that the format version of the scenario at path lacked to the values that they then implied.
// Only the manifest beside the file tells a stored scenario from one that a user wrote. It needs the graph, and precedes the layout.
func (s *Scenario) migrateFormat(path string, isKeySet func(path string) bool) error {
	directory, fileName := filepath.Split(path)
	if fileName != trace.ScenarioFile || trace.FindFormatVersion(directory) != 1 {
		return nil
	}
	if !isKeySet("cpu") {
		s.CPU = config.NewChoice[cpu.Model](cpu.KindNone)
	}
	// Format 1 read a unitless delay as milliseconds. That says nothing about the unit of a file that an override names.
	if s.hasOnlyStoredNetworkFiles(directory) {
		s.Network.SetMissingDelayUnit(s.Graph, s.Seed, "ms")
	}
	return nil
}

// hasOnlyStoredNetworkFiles reports whether each input file of the network is its copy in directory, which is empty or ends in a separator.
func (s *Scenario) hasOnlyStoredNetworkFiles(directory string) bool {
	for copyName, path := range config.ListInputs(&s.Network, s.Consensus.Kind, listFeatures(s.Consensus.Value)...) {
		if !isSameFile(path, directory+copyName) {
			return false
		}
	}
	return true
}

func isSameFile(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
