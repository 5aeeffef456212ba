// Package environment lets an agent outside the run play one role of a scenario: the defense controller, the trust agent or a
// wave attacker. An [Environment] has Reset and Step, and stores an episode as a run that replays on every engine.
//
// An episode is a run on the memory engine, in a coroutine that is suspended at each decision of the role.
// Package stdio serves environments to another process. docs/environments.md defines the observations, actions and rewards.
package environment
