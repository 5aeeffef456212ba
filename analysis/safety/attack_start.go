package safety

// This file makes a validator count as honest until its attack starts. The checker does not know the end of the run while it
// observes rows, so this is also how the validators of an attack that never begins remain subject to every check.

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// mapAttackStartTimes returns the start time of the attack of each validator that a voting adversary controls.
func (c *CheckerConfig) mapAttackStartTimes() map[units.Node]units.Time {
	startTimeByValidator := map[units.Node]units.Time{}
	for _, attack := range c.Attacks {
		if attack.IsMining {
			continue
		}
		for _, node := range attack.Nodes.Nodes {
			startTimeByValidator[node] = attack.Intervals[0].From
		}
	}
	return startTimeByValidator
}

// removeUnstartedAttacks removes the attacks that do not start before endTime from c.Attacks, and their validators from c.Faulty.
func (c *CheckerConfig) removeUnstartedAttacks(endTime units.Time) {
	startTimeByValidator := c.mapAttackStartTimes()
	isUnstarted := func(node units.Node) bool { return startTimeByValidator[node] >= endTime }
	c.Faulty = units.SelectNodes(slices.DeleteFunc(slices.Clone(c.Faulty.Nodes), isUnstarted)...)
	c.Attacks = slices.DeleteFunc(slices.Clone(c.Attacks), func(attack Attack) bool { return attack.Intervals[0].From >= endTime })
}

// isHonestAt reports whether node is a validator whose attack, if it has one, has not started by the time now.
func (c *Checker) isHonestAt(node units.Node, now units.Time) bool {
	return c.isHonestValidator(node) || now < c.attackStartByValidator[node]
}

// FaultyValidators returns the validators whose attack began during the run. It must be called after [Checker.Finish].
func (c *Checker) FaultyValidators() units.Selection { return c.config.Faulty }
