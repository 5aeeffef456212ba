package environment

import (
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// Role is the part of a scenario that the agent plays: a [Defense], a [Trust] or a [Wave].
type Role interface {
	// Task returns the names of the role, of its features and of its actions.
	Task() rl.Task
	// attachAgent sets e.scenario to the resolved source, in which the role requests its actions from e.
	attachAgent(e *episode, source *scenario.Source, overrides []string) (roleHooks, error)
}

// roleHooks contains the functions of a role in one episode. Only selectRecording is required.
type roleHooks struct {
	// selectRecording replaces the agent in s, a shallow copy of the episode's scenario, with the actions at actionsPath.
	selectRecording func(s *scenario.Scenario, actionsPath config.Path)
	// observeRow receives every row and label.
	observeRow func(trace.Row)
	// finishEpisode adds the final reward. It reports whether the role ended before the run did.
	finishEpisode func(summary *analysis.Summary) (hasRoleEnded bool)
}
