package analysis

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// hashrateHistory stores the hashrate of each miner group as a piecewise-constant function of time.
// A hashrate of 1 is that of the whole network at the start of the run.
type hashrateHistory struct {
	currentHashrateByNode map[units.Node]float64
	segmentsByGroup       map[string][]hashrateSegment // in order of startTime
}

// hashrateSegment is an interval in which a miner group's hashrate is constant. It ends where the next segment starts.
type hashrateSegment struct {
	startTime units.Time
	hashrate  float64
	// activeNodeCount counts the group's nodes whose hashrate is positive.
	activeNodeCount int
	// priorHashes is the total that the group spent before startTime.
	priorHashes float64
}

func newHashrateHistory() hashrateHistory {
	return hashrateHistory{
		currentHashrateByNode: map[units.Node]float64{},
		segmentsByGroup:       map[string][]hashrateSegment{},
	}
}

// computeHashesUntil returns the total that the group has spent by endTime, which must be within the segment.
func (s hashrateSegment) computeHashesUntil(endTime units.Time) float64 {
	return s.priorHashes + float64(s.hashrate*(endTime-s.startTime).Seconds())
}

// recordChange applies a [trace.LabelHashrate] label of a node in group. Labels must be recorded in order of time.
func (h *hashrateHistory) recordChange(group string, label *trace.Label) {
	segments := h.segmentsByGroup[group]
	previous := hashrateSegment{startTime: label.At}
	if len(segments) > 0 {
		previous = segments[len(segments)-1]
		if previous.startTime == label.At {
			segments = segments[:len(segments)-1] // simultaneous changes share one segment
		}
	}

	previousNodeHashrate := h.currentHashrateByNode[label.Node]
	activeNodeDelta := cmp.Compare(label.Value, 0) - cmp.Compare(previousNodeHashrate, 0)
	next := hashrateSegment{
		startTime:       label.At,
		hashrate:        previous.hashrate + label.Value - previousNodeHashrate,
		activeNodeCount: previous.activeNodeCount + activeNodeDelta,
		priorHashes:     previous.computeHashesUntil(label.At),
	}
	if next.activeNodeCount == 0 {
		next.hashrate = 0 // a rounding residue would turn an undefined gain into -100%
	}

	h.segmentsByGroup[group] = append(segments, next)
	h.currentHashrateByNode[label.Node] = label.Value
}

// computeGroupHashes returns the hashes that group spent before endTime.
func (h *hashrateHistory) computeGroupHashes(group string, endTime units.Time) float64 {
	segments := h.segmentsByGroup[group]
	startedCount := sort.Search(len(segments), func(i int) bool { return segments[i].startTime > endTime })
	if startedCount == 0 {
		return 0
	}
	return segments[startedCount-1].computeHashesUntil(endTime)
}

// computeTotalHashes returns the hashes that all groups spent before endTime. It sums in order of name, so the result is deterministic.
func (h *hashrateHistory) computeTotalHashes(endTime units.Time) float64 {
	var total float64
	for _, group := range slices.Sorted(maps.Keys(h.segmentsByGroup)) {
		total += h.computeGroupHashes(group, endTime)
	}
	return total
}

// BuildHashrateSchedule returns the hashrate that a miner group had over the run.
func (c *ChainScorer) BuildHashrateSchedule(group string) miner.HashrateSchedule {
	var schedule miner.HashrateSchedule
	for _, segment := range c.hashrateHistory.segmentsByGroup[group] {
		schedule = append(schedule, miner.HashrateStep{At: segment.startTime, Hashrate: segment.hashrate})
	}
	return schedule
}
