package adversary_test

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// The attack interval of the eclipse tests, as scenario keys and as times.
const (
	eclipseIntervalKeys = "from: 1d, until: 2d"
	eclipseStartTime    = units.Day
	eclipseEndTime      = 2 * units.Day
)

// eclipseArrivals summarizes which of the blocks mined during the attack reached the honest nodes during the attack.
type eclipseArrivals struct {
	// reachedVictims and reachedPublic are sets of miner names.
	reachedVictims map[string]bool
	reachedPublic  map[string]bool
	// firstVictimBlockCount counts the blocks that reached n2.
	firstVictimBlockCount int64
	// victimMinedCount counts the blocks that the victims mined.
	victimMinedCount int64
}

// summarizeEclipseArrivals reads the arrivals of a run in which n0 and n1 eclipse n2 and n3.
func summarizeEclipseArrivals(result *runtest.Result) eclipseArrivals {
	const firstVictim, lastVictim units.Node = 2, 3

	blocksByID := map[string]*trace.Block{}
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		blocksByID[block.ID] = block
	}

	summary := eclipseArrivals{reachedVictims: map[string]bool{}, reachedPublic: map[string]bool{}}
	for _, arrival := range runtest.FilterRows[*trace.Arrival](result) {
		block := blocksByID[arrival.Block]
		if block.At < eclipseStartTime || arrival.At >= eclipseEndTime || arrival.Node < firstVictim {
			continue
		}
		if arrival.Node > lastVictim {
			summary.reachedPublic[block.Miner] = true
			continue
		}

		summary.reachedVictims[block.Miner] = true
		if arrival.Node == firstVictim {
			summary.firstVictimBlockCount++
		}
		if block.Miner == arrival.Node.String() {
			summary.victimMinedCount++
		}
	}
	return summary
}

func TestEclipseRelaysBlocksOnlyWithinEachSide(t *testing.T) {
	testCases := []struct {
		mode                     string
		expectedVictimSideMiners []string
	}{
		{mode: "starve", expectedVictimSideMiners: []string{"n2", "n3"}},
		{mode: "feed", expectedVictimSideMiners: []string{"n0", "n1", "n2", "n3"}},
	}
	for _, tc := range testCases {
		t.Run(tc.mode, func(t *testing.T) {
			result := runMiningAttack(t, "eclipse, nodes: n0-n1, victims: n2-n3, "+eclipseIntervalKeys+", mode: "+tc.mode,
				"nodes=12", "duration=3d", "trace.arrivals=true")
			arrivals := summarizeEclipseArrivals(result)

			var victimSideMiners []string
			for _, node := range units.ListFirstNodes(12) {
				name := node.String()
				reachedVictims, reachedPublic := arrivals.reachedVictims[name], arrivals.reachedPublic[name]
				if reachedVictims == reachedPublic {
					t.Errorf("blocks of %s: reached victims = %t, reached public = %t, expected exactly one",
						name, reachedVictims, reachedPublic)
				} else if reachedVictims {
					victimSideMiners = append(victimSideMiners, name)
				}
			}
			if !slices.Equal(victimSideMiners, tc.expectedVictimSideMiners) {
				t.Errorf("miners whose blocks reached the victims = %v, expected %v", victimSideMiners, tc.expectedVictimSideMiners)
			}

			metrics := result.Adversaries["a"]
			if *metrics.VictimBlocksLost != arrivals.victimMinedCount {
				t.Errorf("victim blocks lost = %d, expected %d", *metrics.VictimBlocksLost, arrivals.victimMinedCount)
			}
			if *metrics.FalseConfirmations != arrivals.firstVictimBlockCount {
				t.Errorf("false confirmations = %d, expected %d", *metrics.FalseConfirmations, arrivals.firstVictimBlockCount)
			}
			if !*result.Chain.Converged {
				t.Errorf("converged = false, expected true; chain metrics: %+v", result.Chain)
			}
			if actual := result.Scenario.Trace.Observer.String(); actual != "n4" {
				t.Errorf("observer = %s, expected n4, the first node that is neither an adversary nor a victim", actual)
			}
		})
	}
}

// Under either fault, the adversary does not receive the victim's blocks. Under the partition it
// also mines a longer branch for the victim, which never arrives and so must not be counted.
func TestEclipseMetricsCountOnlyBlocksThatReachedVictim(t *testing.T) {
	for _, fault := range []string{"crash, nodes: n0", "partition, nodes: n1"} {
		t.Run(fault, func(t *testing.T) {
			result := runMiningAttack(t, "eclipse, nodes: n0, victims: n1, mode: feed, "+eclipseIntervalKeys,
				"nodes=6", "duration=3d", "faults=[{at: 1d, for: 1d, kind: "+fault+"}]")

			var victimMinedCount int64
			for _, block := range filterBlocksByMiner(result, "n1") {
				if block.At >= eclipseStartTime && block.At < eclipseEndTime {
					victimMinedCount++
				}
			}
			if victimMinedCount < 10 {
				t.Errorf("blocks mined by the victim during the attack = %d, expected at least 10", victimMinedCount)
			}

			metrics := result.Adversaries["a"]
			if *metrics.VictimBlocksLost != victimMinedCount {
				t.Errorf("victim blocks lost = %d, expected %d", *metrics.VictimBlocksLost, victimMinedCount)
			}
			if *metrics.FalseConfirmations != victimMinedCount {
				t.Errorf("false confirmations = %d, expected %d", *metrics.FalseConfirmations, victimMinedCount)
			}
		})
	}
}
