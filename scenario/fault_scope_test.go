package scenario

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

const (
	minersOnLine   = "{duration: 1h, nodes: 6, network: {topology: {kind: line}, latency: {kind: constant, delay: 1s}}}"
	smallCommittee = "{duration: 1m, consensus: pbft, nodes: 6, pbft: {validators: n0-n3}}"
)

func TestResolveRejectsInvalidFaultRestrictions(t *testing.T) {
	for _, testCase := range []struct{ scenario, fault, expectedMessage string }{
		{minersOnLine, "crash, direction: inbound", "faults.0.direction"},
		{minersOnLine, "hashrate, peers: n1", "faults.0.peers"},
		{minersOnLine, "partition, nodes: n0, message_kinds: [block]", "faults.0.message_kinds"},
		{minersOnLine, "latency, factor: 2, message_kinds: [block]", "faults.0.message_kinds"},
		{minersOnLine, "loss, direction: up", "inbound"},
		{minersOnLine, "loss, message_kinds: [block, commit]", `"commit" is not a message kind`},
		{minersOnLine, "loss, message_kinds: []", "is empty"},
		{minersOnLine, "loss, message_kinds: [fetch, fetch]", "fetch is listed twice"},
		{minersOnLine, "loss, nodes: n2, peers: n4-n5", "the nodes with such a link to n2 are n1, n3"},
		{minersOnLine, "loss, nodes: n2, peers: n2", "matches no link"},
		{minersOnLine, "loss, nodes: n2, peers: n6", "there is no n6"},
		{minersOnLine, "partition, nodes: n0-n1, peers: n1-n2", "n1 is also in nodes"},
		{minersOnLine, "partition, nodes: n0-n1, peers: 2", "requests 2, but only 1"},
		{smallCommittee, "loss, nodes: n0, peers: n4-n5", "matches no link"},
		{smallCommittee, "loss, message_kinds: [prepare]", "proposal, accept, reject, commit, view_change, resend, decision"},
	} {
		assertRejected(t, testCase.expectedMessage, testCase.scenario, "faults=[{kind: "+testCase.fault+"}]")
	}
}

func TestPeerCountDrawsLinkedNodesAndIsStored(t *testing.T) {
	s := mustResolve(t, minersOnLine, "faults=[{kind: loss, nodes: n2-n3, peers: 2, direction: inbound, message_kinds: [fetch]}]")

	const expected = "fetch messages from n1, n4 to n2-n3"
	for _, resolved := range []*Scenario{s, mustResolve(t, encodeScenario(t, s))} {
		if actual := netem.NewFrameFilter(resolved.Faults[0].Value).DescribeTarget(); actual != expected {
			t.Errorf("target = %q, expected %q", actual, expected)
		}
	}

	unrestricted := resolveAndEncode(t, minersOnLine, "faults=[{kind: loss}]")
	for _, key := range []string{"direction", "peers", "message_kinds"} {
		if strings.Contains(unrestricted, key) {
			t.Errorf("the stored scenario of an unrestricted fault has the key %s:\n%s", key, unrestricted)
		}
	}
}

func TestPeakDelayFollowsDirectionAndPeers(t *testing.T) {
	s := mustResolve(t, minersOnLine, `faults=[{kind: latency, factor: 2, nodes: n0},
		{kind: latency, factor: 3, delay: 1s, nodes: n1, direction: outbound}, {kind: latency, factor: 5, peers: n4, direction: inbound}]`)
	load := s.computeFaultLoad()

	for link, expectedSeconds := range map[[2]units.Node]units.Time{{0, 1}: 2, {1, 0}: 7, {1, 2}: 4, {2, 1}: 1, {3, 4}: 1, {4, 3}: 5} {
		if actual := s.computePeakDelay(&load, link[0], link[1]); actual != expectedSeconds*units.Second {
			t.Errorf("peak delay from %s to %s = %s, expected %ds", link[0], link[1], actual, expectedSeconds)
		}
	}
}

func TestFramesInFlightCountOnlyDelayedLinks(t *testing.T) {
	const committee = "{duration: 1h, consensus: pbft, nodes: 100, network: {latency: {kind: constant, delay: 1ms}}}"
	mustResolve(t, committee, "faults=[{kind: latency, delay: 30m, nodes: n0, peers: n1}]")

	// The fault lists all nodes, but the committee does not wait for the one peer.
	assertRejected(t, "reduce the delay of the faults", committee, "faults=[{kind: latency, delay: 30m, peers: n1, direction: outbound}]")
}
