package miner

import (
	"math"
	"sort"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// blockMeasures contains two measures of a number of blocks, which have the same expected value.
type blockMeasures struct {
	// integrated is the integral of the block rate. It has no sampling error while the difficulty is constant.
	integrated float64
	// counted is the number of blocks that were found. It has little sampling error if the difficulty rule corrects deviations.
	counted float64
}

// addScaled returns m + factor * other.
func (m blockMeasures) addScaled(other blockMeasures, factor float64) blockMeasures {
	return blockMeasures{
		integrated: m.integrated + float64(factor*other.integrated),
		counted:    m.counted + float64(factor*other.counted),
	}
}

// steadyChain is the growth of one simulated best chain of a [SteadyNetwork], in order of startTime.
type steadyChain []yieldSegment

// yieldSegment is an interval in which the yield, which is the number of best-chain blocks per unit of hashrate, grows linearly.
type yieldSegment struct {
	startTime           units.Time
	priorYield          blockMeasures
	yieldPerMicrosecond blockMeasures
}

func (s yieldSegment) computeYieldUntil(endTime units.Time) blockMeasures {
	return s.priorYield.addScaled(s.yieldPerMicrosecond, float64(endTime-s.startTime))
}

// simulateChain applies the difficulty rule to a chain that all of the network's hashrate extends until endTime.
// drawWork returns the work for the block at height, as a multiple of its expected work. The result is nil if shouldAbort returns true.
func (n SteadyNetwork) simulateChain(drawWork func(height int64) float64, endTime units.Time, shouldAbort func(int64) bool) steadyChain {
	rules := NewRules(n.Config)
	pendingSteps := sumSchedules(n.Schedules).listChangesBefore(endTime)
	detector := equilibriumDetector{rules: rules}
	tip := rules.Genesis
	remainingWork := drawWork(1)
	var hashrate float64
	var yield blockMeasures
	var segments steadyChain

	for now := units.Time(0); now < endTime; {
		if shouldAbort(tip.Height) {
			return nil
		}

		for len(pendingSteps) > 0 && pendingSteps[0].At <= now {
			hashrate = max(pendingSteps[0].Hashrate, 0)
			pendingSteps = pendingSteps[1:]
		}
		timestamp := computeHonestTimestamp(rules, tip, now)
		segmentEnd := min(endTime, findNextTargetChange(rules, tip, timestamp, now))
		if len(pendingSteps) > 0 {
			segmentEnd = min(segmentEnd, pendingSteps[0].At)
		}

		hashesPerBlock := float64(rules.Next(tip, timestamp)*float64(rules.BlockTime)) + float64(hashrate*float64(n.RelayDelay))
		segment := yieldSegment{startTime: now, priorYield: yield, yieldPerMicrosecond: blockMeasures{integrated: 1 / hashesPerBlock}}
		segments = append(segments, segment)

		availableWork := hashrate * float64(segmentEnd-now) / hashesPerBlock
		if availableWork <= remainingWork {
			remainingWork -= availableWork
			now = segmentEnd
			yield = segment.computeYieldUntil(now)
			continue
		}
		now += units.Time(math.Ceil(remainingWork * hashesPerBlock / hashrate))
		tip = appendHonestBlock(rules, tip, now)
		yield = segment.computeYieldUntil(now)
		yield.counted += 1 / hashrate
		remainingWork = drawWork(tip.Height + 1)
		if len(pendingSteps) > 0 {
			continue
		}

		yieldPerMicrosecond, isInEquilibrium := detector.observeBlock(chainPoint{height: tip.Height, time: now, yield: yield})
		if isInEquilibrium {
			return append(segments, yieldSegment{startTime: now, priorYield: yield, yieldPerMicrosecond: yieldPerMicrosecond})
		}
	}
	return append(segments, yieldSegment{startTime: endTime, priorYield: yield})
}

func computeHonestTimestamp(rules *Rules, parent *chain.Block, now units.Time) int64 {
	return max(int64(now/units.Second), rules.MinTimestamp(parent))
}

// findNextTargetChange returns the time after now at which the target for a child of parent may change, or units.Never.
// timestamp is the child's at now.
func findNextTargetChange(rules *Rules, parent *chain.Block, timestamp int64, now units.Time) units.Time {
	if rules.difficultyRule.Changes == nil {
		return units.Never
	}
	secondsUntilChange := rules.difficultyRule.Changes(parent, timestamp) - timestamp
	return (now/units.Second + units.Time(secondsUntilChange)) * units.Second
}

// appendHonestBlock returns a child of parent that is mined at now.
func appendHonestBlock(rules *Rules, parent *chain.Block, now units.Time) *chain.Block {
	header := chain.Header{Parent: parent.ID, Height: parent.Height + 1, Time: computeHonestTimestamp(rules, parent, now)}
	header.Target = rules.getConstraintsAt(parent, header.Time).target
	return rules.Store.InternHeader(header)
}

// computeReward returns the number of blocks from the time from to the time until of the miners with schedules.
func (c steadyChain) computeReward(schedules []HashrateSchedule, from, until units.Time) blockMeasures {
	var reward blockMeasures
	for _, schedule := range schedules {
		for i, step := range schedule {
			stepStart, stepEnd := max(step.At, from), until
			if i+1 < len(schedule) {
				stepEnd = min(schedule[i+1].At, until)
			}
			if stepStart < stepEnd {
				stepYield := c.computeYieldUntil(stepEnd).addScaled(c.computeYieldUntil(stepStart), -1)
				reward = reward.addScaled(stepYield, step.Hashrate)
			}
		}
	}
	return reward
}

func (c steadyChain) computeYieldUntil(endTime units.Time) blockMeasures {
	startedCount := sort.Search(len(c), func(i int) bool { return c[i].startTime > endTime })
	return c[startedCount-1].computeYieldUntil(endTime)
}
