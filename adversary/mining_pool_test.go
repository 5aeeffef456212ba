package adversary_test

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Each member has 10% of the hashrate, and the honest miners have 70%.
const poolKeys = "nodes: n0-n2, hashrate: 30%"

func TestFaultRemovesOneMembersShareOfPool(t *testing.T) {
	for _, kind := range []string{"selfish", "double_spend", "eclipse, victims: n4", "timestamp, mode: warp"} {
		for _, fault := range []string{"crash", "hashrate, factor: 0", "partition", "loss, rate: 100%"} {
			for _, member := range []string{"n0", "n2"} {
				description := fmt.Sprintf("%s with %s on %s", kind, fault, member)
				result := runMiningAttack(t, kind+", "+poolKeys,
					"nodes=5", "duration=1d", fmt.Sprintf("faults=[{kind: %s, nodes: %s}]", fault, member))

				testenv.AssertNear(t, description+": hash share", *result.Adversaries["a"].HashShare, 0.2/0.9, 1e-9)
				if blocks := filterBlocksByMiner(result, member); len(blocks) > 0 {
					t.Errorf("%s: %d blocks have the member's name, expected none", description, len(blocks))
				}
			}
		}
	}
}

func TestRestrictedFaultRemovesMemberOnlyIfItStopsBlocksOnEveryLink(t *testing.T) {
	for fault, expectedShare := range map[string]float64{
		"partition, direction: outbound":           0.2 / 0.9,
		"partition, peers: 4":                      0.2 / 0.9,
		"partition, peers: 1":                      0.3,
		"loss, rate: 100%, message_kinds: [fetch]": 0.3,
	} {
		result := runMiningAttack(t, "selfish, "+poolKeys,
			"nodes=5", "duration=1d", "network.topology={kind: full}", "faults=[{nodes: n2, kind: "+fault+"}]")
		testenv.AssertNear(t, fault+": hash share", *result.Adversaries["a"].HashShare, expectedShare, 1e-9)
	}
}

func TestLossOfHeadersRemovesMemberIfBlocksAreAnnounced(t *testing.T) {
	for kind, expectedShare := range map[string]float64{"header": 0.2 / 0.9, "block": 0.3} {
		result := runMiningAttack(t, "selfish, "+poolKeys, "nodes=5", "duration=1d", "mining.relay=announce",
			"faults=[{nodes: n2, kind: loss, rate: 100%, message_kinds: ["+kind+"]}]")
		testenv.AssertNear(t, kind+": hash share", *result.Adversaries["a"].HashShare, expectedShare, 1e-9)
	}
}

func TestTotalLossOnAllMembersLeavesOneMembersShare(t *testing.T) {
	result := runMiningAttack(t, "selfish, "+poolKeys, "nodes=5", "duration=1d", "faults=[{kind: loss, rate: 100%, nodes: n0-n2}]")
	testenv.AssertNear(t, "hash share", *result.Adversaries["a"].HashShare, 0.1/0.8, 1e-9)
}

func TestPoolBlockNamesAreProportionalToMemberHashrates(t *testing.T) {
	result := runMiningAttack(t, "selfish, "+poolKeys, "nodes=4", "duration=20d", "faults=[{kind: hashrate, factor: 4, nodes: n1}]")

	testenv.AssertNear(t, "pool's hash share", *result.Adversaries["a"].HashShare, 0.6/1.3, 1e-9)
	for member, expectedShare := range map[string]float64{"n0": 0.1 / 1.3, "n1": 0.4 / 1.3} {
		actualShare := float64(len(filterBlocksByMiner(result, member))) / float64(result.Chain.MinedCount)
		testenv.AssertNear(t, member+"'s share of the mined blocks", actualShare, expectedShare, 0.025)
	}
}

func TestPoolKeepsMiningWhileMembersCrashInTurn(t *testing.T) {
	result := runMiningAttack(t, "selfish, "+poolKeys, "nodes=4", "duration=18d",
		"faults=[{kind: crash, nodes: n0, for: 6d}, {kind: crash, nodes: n1, at: 6d, for: 6d}, {kind: crash, nodes: n2, at: 12d}]")

	metrics := result.Adversaries["a"]
	testenv.AssertNear(t, "hash share", *metrics.HashShare, 0.2/0.9, 1e-9)
	testenv.AssertNear(t, "revenue share", *metrics.RevenueShare, computeSelfishRevenueShare(0.2/0.9, 0), 0.05) // 4 standard deviations
	for _, block := range runtest.FilterRows[*trace.Block](result) {
		if crashedMember := units.Node(block.At / (6 * units.Day)); block.Miner == crashedMember.String() {
			t.Fatalf("block %+v has the name of a crashed member", block)
		}
	}
}
