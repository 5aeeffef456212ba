package scenario

import (
	"errors"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/config"
)

// These overrides stand in for the parts of a stored network that cannot be rebuilt. The delay is below any timeout.
const (
	placeholderTopology = "network.topology={kind: star}"
	placeholderLatency  = "network.latency={kind: constant, delay: 1us}"
)

// resolveStored resolves the scenario of a run directory. An earlier release may have accepted a graph or matrix file that this
// one rejects, or reads with another node count. The trace does not depend on that file any more, so the network is then
// replaced with a placeholder, and StoredNetworkError is set.
func (source *Source) resolveStored(overrides []string) (*Scenario, error) {
	s, err := source.resolveDocument(overrides, true)
	problems, _ := errors.AsType[config.Problems](err)
	if len(problems) == 0 {
		return s, err
	}

	problem := problems[0]
	_, line := problem.Position()
	var placeholders []string
	switch {
	case line == 0: // The problem is in an override.
		return nil, err
	case problem.Key == "nodes" || strings.HasPrefix(problem.Key, "network.topology"):
		placeholders = []string{placeholderTopology, placeholderLatency}
	case strings.HasPrefix(problem.Key, "network.latency"):
		placeholders = []string{placeholderLatency}
	default:
		return nil, err
	}

	s, placeholderErr := source.resolveDocument(slices.Concat(overrides, placeholders), true)
	if placeholderErr != nil {
		return nil, err
	}
	s.StoredNetworkError = errors.New("this release rejects the run's network: " + problem.Key + ": " + problem.Message)
	return s, nil
}
