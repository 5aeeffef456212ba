package stress

import (
	"context"
	"flag"
	"testing"

	"github.com/wavetank/wavetank/analysis/safety"
	"github.com/wavetank/wavetank/engine"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

var reconfigurationScheduleCount = flag.Int64("reconfiguration-schedules", 240, "number of schedules to run with random reconfigurations")

// reconfiguringEngine wraps an engine, and injects random reconfiguration commands for honest and faulty validators.
type reconfiguringEngine struct {
	engine.Engine
	scenario *scenario.Scenario
	// committee is the result of all the commands injected so far.
	committee *pbft.Committee
	random    *keyed.Stream
	// removesOnlyFaulty prevents the removal of honest validators. They can still be barred from proposing.
	removesOnlyFaulty bool
	// lastCommandTime is before the end of the faults, so that no later change can resynchronize a validator that missed one.
	lastCommandTime units.Time
}

func newReconfiguringLauncher(seed int64, removesOnlyFaulty bool, lastCommandTime units.Time) orchestrator.Launcher {
	startEngine := func(ctx context.Context, resolved *scenario.Scenario) (engine.Engine, error) {
		memoryEngine, err := memory.NewLauncher().Start(ctx, resolved)
		if err != nil {
			return nil, err
		}
		return &reconfiguringEngine{
			Engine:            memoryEngine,
			scenario:          resolved,
			committee:         pbft.NewCommittee(resolved.Validators()),
			random:            keyed.New(seed, "whims").Stream(),
			removesOnlyFaulty: removesOnlyFaulty,
			lastCommandTime:   lastCommandTime,
		}, nil
	}
	return orchestrator.Launcher{Name: "reconfiguring", Start: startEngine}
}

func (e *reconfiguringEngine) BeginPeriod(horizon units.Time, commands []engine.Command) {
	const attemptsPerPeriod = 3
	if horizon <= e.lastCommandTime {
		for range attemptsPerPeriod {
			commands = append(commands, e.drawReconfiguration()...)
		}
	}
	e.Engine.BeginPeriod(horizon, commands)
}

// drawReconfiguration applies a random change to e.committee, and returns a command for each node. It returns nil if the
// change is not allowed.
func (e *reconfiguringEngine) drawReconfiguration() []engine.Command {
	changes := []string{trace.ChangeBarProposer, trace.ChangeRestoreProposer, trace.ChangeRemoveMember}
	change := changes[e.random.IntN(len(changes))]
	subject := units.Node(e.random.IntN(len(e.scenario.Validators())))

	nextCommittee, isAllowed := e.committee.Reconfigure(change, subject)
	removesHonest := change == trace.ChangeRemoveMember && e.scenario.IsHonest(subject)
	if !isAllowed || (removesHonest && e.removesOnlyFaulty) {
		return nil
	}
	e.committee = nextCommittee

	var commands []engine.Command
	for _, node := range units.ListFirstNodes(e.scenario.Nodes) {
		row := &trace.ReconfigurationCommand{Number: nextCommittee.ChangeCount, Change: change, Subject: subject}
		commands = append(commands, engine.Command{To: node, Row: row})
	}
	return commands
}

// Removing honest validators may stall a committee, but must never fork it. No other change may do either.
func TestRandomReconfigurationsPreserveSafety(t *testing.T) {
	var removalCount int64
	for seed := range *reconfigurationScheduleCount {
		removesOnlyFaulty := seed%4 < 2
		committee := Committee{IsHybrid: seed%2 == 0, ValidatorCount: []int{5, 7, 10}[seed%3]}
		schedule := generateCommitteeSchedule(committee, seed, randomFaultyCount)
		scenarioYAML := schedule.formatWithRecovery(12)
		launcher := newReconfiguringLauncher(seed, removesOnlyFaulty, schedule.findRecoveryStartTime()/2)

		result := runtest.RunOnEngine(t, launcher, runtest.Resolve(t, scenarioYAML))
		for _, violation := range result.Safety.FirstViolations {
			if violation.Property != safety.PropertyProgress || removesOnlyFaulty {
				t.Fatalf("seed %d: unexpected violation: %s\n%s", seed, violation, scenarioYAML)
			}
		}

		removedValidators := map[units.Node]bool{}
		for _, row := range runtest.FilterRows[*trace.CommitteeChange](result) {
			if row.Change == trace.ChangeRemoveMember {
				removedValidators[row.Subject] = true
			}
		}
		removalCount += int64(len(removedValidators))
	}

	t.Logf("%d validators were removed", removalCount)
	if minRemovalCount := *reconfigurationScheduleCount / 4; removalCount < minRemovalCount {
		t.Errorf("%d validators were removed, expected at least %d", removalCount, minRemovalCount)
	}
}
