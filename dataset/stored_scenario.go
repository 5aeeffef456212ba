package dataset

import (
	"errors"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/textfile"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// storedScenario contains the keys of a run's scenario.yaml that an export needs.
type storedScenario struct {
	protocol  Protocol
	nodeCount int
	hasMining bool
	// hasEqualHonestHashrates is true if mining.hashrate has the kind equal.
	hasEqualHonestHashrates bool
	// validators is empty without a committee. Under a registered protocol it is every node.
	validators units.Selection
}

// scenarioDocument is the part of a resolved scenario that readStoredScenario decodes.
type scenarioDocument struct {
	Nodes     int
	Consensus yaml.Node
	Mining    *struct {
		BlockTime  string `yaml:"block_time"`
		Hashrate   struct{ Kind string }
		Difficulty struct {
			Kind   string
			Window yaml.Node
		}
	}
	Defense struct{ Window int64 }
	PBFT    *struct{ Validators, Timeout string }
}

// readStoredScenario reads the scenario of a run directory. Unlike scenario.LoadStored, it also reads one whose protocol, adversaries
// or agents are not registered in this program.
func readStoredScenario(runDirectory string) (*storedScenario, error) {
	path := filepath.Join(runDirectory, trace.ScenarioFile)
	text, err := textfile.ReadText(path, config.MaxFileSize)
	if err != nil {
		return nil, err
	}
	var document scenarioDocument
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	scenario, err := document.convertKeys()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return scenario, nil
}

func (d *scenarioDocument) convertKeys() (*storedScenario, error) {
	if d.Nodes < 1 || d.Nodes > units.MaxNodes {
		return nil, fmt.Errorf("nodes is %d, expected 1 to %d", d.Nodes, units.MaxNodes)
	}
	scenario := &storedScenario{nodeCount: d.Nodes, hasMining: d.Mining != nil}
	protocol := &scenario.protocol

	consensus := struct{ Kind string }{Kind: d.Consensus.Value}
	var errs []error
	if d.Consensus.Kind == yaml.MappingNode {
		errs = append(errs, d.Consensus.Decode(&consensus))
	}
	protocol.Consensus = consensus.Kind

	if d.Mining != nil {
		errs = append(errs, protocol.BlockTime.Set(d.Mining.BlockTime))
		protocol.DifficultyRule = d.Mining.Difficulty.Kind
		protocol.DefenseWindow = d.Defense.Window
		scenario.hasEqualHonestHashrates = d.Mining.Hashrate.Kind == "equal"
		// The window of a registered rule may have any type.
		if window := &d.Mining.Difficulty.Window; window.Tag == "!!int" {
			errs = append(errs, window.Decode(&protocol.DifficultyWindow))
		}
	}
	if d.PBFT != nil {
		errs = append(errs, protocol.Timeout.Set(d.PBFT.Timeout), scenario.validators.Set(d.PBFT.Validators))
	} else if d.Mining == nil {
		scenario.validators = units.SelectNodes(units.ListFirstNodes(d.Nodes)...)
	}
	return scenario, errors.Join(errs...)
}
