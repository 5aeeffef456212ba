package stress

// This file generates the schedules of a user's scenario.

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// periodsPerUnitChoices are the time units from which a schedule draws one, in periods. A spec does not state the protocol's timeouts,
// which range from one period to tens of periods. Short units are more likely, because their schedules cost less.
var periodsPerUnitChoices = []units.Time{1, 1, 1, 2, 2, 4, 8, 16}

// maxTimeUnit keeps delays, clock offsets and durations within the limits of their keys.
const maxTimeUnit = units.Day

// replacedKeys are the top-level keys of a scenario that a schedule sets or omits. Expectations describe the run without added faults.
var replacedKeys = []string{"seed", "duration", "warmup", "faults", "expect"}

// scenarioTarget generates the schedules of one scenario.
type scenarioTarget struct {
	// base is the scenario with only its own faults. It runs for at least the scenario's duration.
	base  schedule
	space faultSpace
	// timeUnits are the choices for the time unit of a schedule.
	timeUnits []units.Time
}

func newScenarioTarget(s *scenario.Scenario) (*scenarioTarget, error) {
	spec := s.ProtocolSpec
	switch {
	case spec.NeverCommits:
		return nil, fmt.Errorf("consensus %s never commits, so a fault schedule has no agreement or progress to violate; "+
			"choose pbft, hybrid or a registered protocol that commits", s.Consensus.Kind)
	case len(s.Members()) < 2:
		return nil, fmt.Errorf("a fault search needs at least 2 members, but consensus %s has %d in this scenario",
			s.Consensus.Kind, len(s.Members()))
	}

	base, err := convertToSchedule(s)
	if err != nil {
		return nil, err
	}
	target := &scenarioTarget{base: base}
	target.space = faultSpace{
		nodes:         s.Members(),
		members:       s.Members(),
		messageKinds:  spec.MessageKinds,
		readsClock:    spec.ReadsClock,
		tolerance:     spec.FaultTolerance,
		faultyMembers: listFaultyMembers(s),
	}
	if s.HasGossip() {
		target.space.nodes = units.ListFirstNodes(s.Nodes)
	}

	// The progress timeout covers several timeouts of the protocol, so longer faults reach no further state.
	const minUnitsPerProgressTimeout = 4
	for _, periodCount := range periodsPerUnitChoices {
		timeUnit := periodCount * spec.Period
		if periodCount == 1 || timeUnit <= spec.ProgressTimeout/minUnitsPerProgressTimeout {
			target.timeUnits = append(target.timeUnits, min(timeUnit, maxTimeUnit))
		}
	}
	return target, nil
}

// convertToSchedule returns the schedule that runs s as it is. Its YAML names every node that s has drawn, so that the faulty members
// are the same under every seed.
func convertToSchedule(s *scenario.Scenario) (schedule, error) {
	text, err := s.EncodeWithAbsolutePaths()
	if err != nil {
		return schedule{}, err
	}
	fixedYAML, faultTexts, err := splitScenarioYAML(text)
	if err != nil {
		return schedule{}, err
	}

	base := schedule{fixedYAML: fixedYAML, seed: s.Seed, timeUnit: min(s.ProtocolSpec.Period, maxTimeUnit)}
	for i, choice := range s.Faults {
		scope := choice.Value.Where()
		base.faults = append(base.faults, fault{text: faultTexts[i], startTime: scope.At, duration: scope.For})
	}
	for _, attacker := range s.FilterAdversaries[adversary.Config]() {
		base.lastAttackChangeTime = max(base.lastAttackChangeTime, attacker.Common().FindLastChangeTime())
	}
	base.minRecovery = max(s.ExpectedDuration()-base.findRecoveryStartTime(), 0)
	return base, nil
}

// splitScenarioYAML returns the encoded scenario text without replacedKeys, and each of its faults as a flow mapping.
func splitScenarioYAML(text []byte) (fixedYAML string, faultTexts []string, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return "", nil, err
	}

	fixedKeys := &yaml.Node{Kind: yaml.MappingNode}
	var faultNodes []*yaml.Node
	for entry := range slices.Chunk(document.Content[0].Content, 2) {
		key, value := entry[0].Value, entry[1]
		if key == "faults" {
			faultNodes = value.Content
		}
		if !slices.Contains(replacedKeys, key) {
			fixedKeys.Content = append(fixedKeys.Content, entry...)
		}
	}

	for _, faultNode := range faultNodes {
		faultNode.Style = yaml.FlowStyle
		faultText, err := formatYAML(faultNode)
		if err != nil {
			return "", nil, err
		}
		faultTexts = append(faultTexts, strings.TrimSpace(faultText))
	}
	fixedYAML, err = formatYAML(fixedKeys)
	return fixedYAML, faultTexts, err
}

// formatYAML returns the text of node, without folding long lines.
func formatYAML(node *yaml.Node) (string, error) {
	text, err := yaml.Dump(node, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	return string(text), err
}

// generateSchedule returns the scenario with the given seed, and with random faults after its own.
func (t *scenarioTarget) generateSchedule(seed int64) *schedule {
	s := &sampler{random: keyed.New(seed, "scenario fault schedule").Stream()}
	s.timeUnit = s.chooseOne(t.timeUnits...)

	// The faults strike at the start, after a few heights, or among the scenario's own faults and attacks.
	space := t.space
	earlyStartTime := s.drawDuration(0, 3)
	lateStartTime := s.drawDuration(0, float64(t.base.findRecoveryStartTime())/float64(s.timeUnit))
	space.startTime = s.chooseOne(earlyStartTime, lateStartTime)

	generated := t.base
	generated.seed = seed
	generated.minRecovery = 0
	generated.timeUnit = s.timeUnit
	generated.faults = slices.Concat(t.base.faults, s.drawFaults(&space))
	return &generated
}
