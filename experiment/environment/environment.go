package environment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// seedBitCount is the size of the largest seed of a scenario.
const seedBitCount = 53

var (
	// ErrInvalidAction is wrapped by the error for an action that is out of range or masked.
	ErrInvalidAction = errors.New("invalid action")
	// ErrInvalidRun is wrapped by the error for an episode whose run became invalid, as after an interruption.
	ErrInvalidRun = errors.New("the run is invalid")
)

// Config describes an environment.
type Config struct {
	Source *scenario.Source
	// Overrides are applied to Source, and have the form key.path=value.
	Overrides []string
	// Role is a [Defense], a [Trust] or a [Wave].
	Role Role
}

// Timestep is the result of Reset or Step.
type Timestep struct {
	// Observation has the features of the role's task. It is valid until the next call of Reset or Step.
	// The last timestep of an episode repeats the previous observation and mask, since no decision follows.
	Observation []float32
	Mask        rl.ActionMask
	// Reward is for the previous action. It is 0 after Reset.
	Reward float64
	// IsTerminated is true if the role can never act again, however long the scenario's duration were.
	// IsTruncated is true if instead the run has reached that duration.
	IsTerminated, IsTruncated bool

	// Seed is that of the episode.
	Seed int64
	// Position is the height of the decision, or its round for the trust agent.
	Position int64
	// Node is the validator whose verdict the trust agent predicts, and units.NoNode for the other roles.
	Node units.Node
}

// IsLast reports whether the episode has ended.
func (t *Timestep) IsLast() bool { return t.IsTerminated || t.IsTruncated }

// Environment runs the episodes of one role, one at a time. It is not safe for concurrent use. The caller must call Close.
type Environment struct {
	config Config
	task   rl.Task
	// scenarioSeed is the seed of the source, after the overrides.
	scenarioSeed int64
	// seedStream has the seeds of the next episodes. It is nil before the first reset.
	seedStream *keyed.Stream
	// episode is nil before the first reset, and after a failure.
	episode *episode
}

// New returns an environment, or an error if the scenario is invalid or does not have the role.
func New(config Config) (*Environment, error) {
	e := &Environment{config: config, task: config.Role.Task()}
	firstEpisode, err := newEpisode(config)
	if err != nil {
		return nil, err
	}
	e.scenarioSeed = firstEpisode.scenario.Seed
	return e, nil
}

// Task returns the names of the role's features and actions.
func (e *Environment) Task() rl.Task { return e.task }

// ScenarioSeed returns the scenario's own seed.
func (e *Environment) ScenarioSeed() int64 { return e.scenarioSeed }

// Reset abandons the current episode, and starts the one of seed. Canceling ctx interrupts the new episode.
func (e *Environment) Reset(ctx context.Context, seed int64) (Timestep, error) {
	e.seedStream = keyed.New(seed, "episode seeds").Stream()
	return e.startEpisode(ctx, seed)
}

// ResetNext is like Reset, with the next seed of a sequence that the seed of the last Reset determines.
// Without an earlier Reset, it is Reset with the scenario's seed.
func (e *Environment) ResetNext(ctx context.Context) (Timestep, error) {
	if e.seedStream == nil {
		return e.Reset(ctx, e.scenarioSeed)
	}
	return e.startEpisode(ctx, int64(e.seedStream.Uint64()>>(64-seedBitCount)))
}

func (e *Environment) startEpisode(ctx context.Context, seed int64) (Timestep, error) {
	e.Close()
	config := e.config
	config.Overrides = slices.Concat(config.Overrides, []string{fmt.Sprint("seed=", seed)})

	var err error
	e.episode, err = newEpisode(config)
	if err != nil {
		return Timestep{}, err
	}
	e.episode.startCoroutine(ctx)

	timestep, err := e.advanceEpisode()
	if err == nil && timestep.IsLast() {
		// The notes name a cause other than the duration, such as an attack that never began.
		details := slices.Concat(e.episode.summary.Reasons, e.episode.summary.Notes, []string{"increase duration"})
		e.Close()
		return Timestep{}, fmt.Errorf("the run of seed %d ends before the first decision of the role %s; %s",
			seed, e.task.Name, strings.Join(details, "; "))
	}
	return timestep, err
}

// IsEpisodeEnded reports whether the latest timestep was the last of its episode.
func (e *Environment) IsEpisodeEnded() bool { return e.episode != nil && e.episode.timestep.IsLast() }

// Step applies action, an index into the task's actions, and advances the run to the next decision or to its end.
// After an error that wraps [ErrInvalidAction], the episode is unchanged.
func (e *Environment) Step(action int) (Timestep, error) {
	switch {
	case e.episode == nil:
		return Timestep{}, errors.New("no episode is in progress; reset first")
	case e.IsEpisodeEnded():
		return Timestep{}, errors.New("the episode has ended; reset first")
	case action < 0 || action >= len(e.task.Actions):
		return Timestep{}, fmt.Errorf("%w: %d is not from 0 to %d", ErrInvalidAction, action, len(e.task.Actions)-1)
	case !e.episode.timestep.Mask.Allows(action):
		return Timestep{}, fmt.Errorf("%w: %d (%s) is masked at position %d; select one that action_mask allows",
			ErrInvalidAction, action, e.task.Actions[action], e.episode.timestep.Position)
	}

	e.episode.recordAction(action)
	return e.advanceEpisode()
}

// advanceEpisode returns the next timestep. It discards an episode that fails.
func (e *Environment) advanceEpisode() (Timestep, error) {
	timestep, err := e.episode.resumeRun()
	if err != nil {
		e.Close()
	}
	return timestep, err
}

// Summary returns the summary of the episode that has just ended. It is computed from the labels, and has no digest.
func (e *Environment) Summary() (*analysis.Summary, error) {
	if !e.IsEpisodeEnded() {
		return nil, errors.New("the episode has not ended; step until it is terminated or truncated")
	}
	return e.episode.summary, nil
}

// Close abandons the current episode. A later reset starts a new one.
func (e *Environment) Close() {
	if e.episode != nil {
		e.episode.abandonRun()
		e.episode = nil
	}
}
