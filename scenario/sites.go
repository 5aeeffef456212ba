package scenario

import (
	"errors"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
)

// LocateNodes returns the site of each node that [Source.Resolve] would give. It parses no delay, so the scenario need not state
// a file's unit or round_trip yet.
func (source *Source) LocateNodes(overrides ...string) (netem.SiteAssignment, error) {
	document, err := source.document.ApplyOverrides(overrides...)
	if err != nil {
		return netem.SiteAssignment{}, err
	}
	s := newDefaultScenario("")
	decoder := document.Decode(s, "")
	if err := omitRoundTripProblem(decoder.Err()); err != nil {
		return netem.SiteAssignment{}, err
	}

	var assignment netem.SiteAssignment
	err = s.buildGraph(decoder.IsKeySet("nodes"))
	if err == nil {
		assignment, err = s.Network.LocateNodes(s.Graph, s.Seed)
		err = config.WrapKeyError("network.latency", err)
	}
	decoder.AddKeyError("", err)
	return assignment, omitRoundTripProblem(decoder.Err())
}

// omitRoundTripProblem returns the error of a decoder without the problem of the key round_trip, or nil if it has no other.
func omitRoundTripProblem(decoderErr error) error {
	problems, _ := errors.AsType[config.Problems](decoderErr)
	problems = slices.DeleteFunc(problems, func(problem config.Problem) bool { return problem.Key == "network.latency.round_trip" })
	if len(problems) == 0 {
		return nil
	}
	return problems
}
