package environment

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/internal/actionlog"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

var errEpisodeAbandoned = errors.New("the episode was abandoned")

// episode is one run, in a coroutine. The run and the caller alternate, so they share this state without locks.
type episode struct {
	scenario *scenario.Scenario
	hooks    roleHooks
	// execution is nil while the nodes start.
	execution *orchestrator.Execution

	// timestep is the pending decision, with the reward since the last action.
	timestep Timestep
	actions  []actionlog.Entry
	// summary or err is set when the run ends.
	summary *analysis.Summary
	err     error

	// suspend is called by the run, and resume and stop by the caller.
	suspend func(struct{}) bool
	resume  func() (struct{}, bool)
	stop    func()
	cancel  context.CancelCauseFunc
}

// newEpisode resolves the scenario of an episode, without starting it.
func newEpisode(config Config) (*episode, error) {
	e := &episode{}
	var err error
	e.hooks, err = config.Role.attachAgent(e, config.Source, config.Overrides)
	if err != nil {
		return nil, err
	}
	e.timestep.Seed = e.scenario.Seed
	return e, nil
}

// startCoroutine creates the coroutine, which runs only within resumeRun and abandonRun.
func (e *episode) startCoroutine(ctx context.Context) {
	ctx, e.cancel = context.WithCancelCause(ctx)
	e.resume, e.stop = iter.Pull(func(suspend func(struct{}) bool) {
		e.suspend = suspend
		e.err = e.executeRun(ctx)
	})
}

// resumeRun resumes the run until its next decision or its end.
func (e *episode) resumeRun() (Timestep, error) {
	e.resume()
	return e.timestep, e.err
}

// recordAction sets the action that the pending call of requestAction returns.
func (e *episode) recordAction(action int) {
	e.actions = append(e.actions, actionlog.Entry{Position: e.timestep.Position, Action: action})
}

// abandonRun ends the coroutine, and releases the engine.
func (e *episode) abandonRun() {
	e.cancel(errEpisodeAbandoned)
	e.stop()
}

// executeRun is the body of the coroutine. It marks e.timestep as the last one.
func (e *episode) executeRun(ctx context.Context) (err error) {
	options := orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true, OnRow: e.hooks.observeRow}
	e.execution, err = orchestrator.StartRun(ctx, e.scenario, options)
	if err != nil {
		return err
	}
	defer e.execution.Close()

	for !e.execution.IsDone() {
		e.execution.StepPeriod()
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrInvalidRun, context.Cause(ctx))
	}
	hasReachedDuration := e.execution.Progress().Fraction >= 1
	e.summary = e.execution.Finish()
	if err := checkRunValid(e.summary); err != nil {
		return err
	}

	hasRoleEnded := e.hooks.finishEpisode != nil && e.hooks.finishEpisode(e.summary)
	e.timestep.IsTerminated = hasRoleEnded || !hasReachedDuration
	e.timestep.IsTruncated = !e.timestep.IsTerminated
	return nil
}

// checkRunValid returns an error with the reasons of summary if its run is invalid.
func checkRunValid(summary *analysis.Summary) error {
	if summary.Status == analysis.StatusInvalid {
		return fmt.Errorf("%w: %s", ErrInvalidRun, strings.Join(summary.Reasons, "; "))
	}
	return nil
}

// requestAction suspends the run until the agent has selected an action. It returns an error if the episode is abandoned instead.
func (e *episode) requestAction(observation []float32, mask rl.ActionMask, position int64, node units.Node) (int, error) {
	timestep := &e.timestep
	timestep.Observation = append(timestep.Observation[:0], observation...)
	timestep.Mask = mask
	timestep.Position = position
	timestep.Node = node

	isResumed := e.suspend(struct{}{})
	if !isResumed {
		return 0, errEpisodeAbandoned
	}
	timestep.Reward = 0
	return e.actions[len(e.actions)-1].Action, nil
}

// addReward credits reward to the latest action, if there is one.
func (e *episode) addReward(reward float64) {
	if len(e.actions) > 0 {
		e.timestep.Reward += reward
	}
}
