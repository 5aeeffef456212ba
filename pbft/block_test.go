package pbft

import (
	"bytes"
	"testing"

	"github.com/wavetank/wavetank/units"
	"github.com/wavetank/wavetank/workload"
)

// testLoad fills every block that is created after the first second.
var testLoad = workload.Config{Rate: 100_000, TransactionSize: 100, Capacity: 10, Delay: units.Millisecond}

const testBodySizeBytes = 1000

// startLoadedCluster returns four started replicas whose blocks are full.
func startLoadedCluster(maxHeight int64, shouldDrop frameFilter) *testCluster {
	cluster := newLoadedCluster(4, maxHeight, Config{}, testLoad)
	cluster.now = units.Second
	cluster.shouldDrop = shouldDrop
	cluster.startReplicas()
	return cluster
}

func TestProposalSizeIncludesBodyAndDecodingVerifiesIt(t *testing.T) {
	cluster := startLoadedCluster(1, nil)
	proposal := cluster.replicas[0].lastSent.Proposal
	withoutBody := cluster.signProposal(0, proposal.Round, proposal.Content.WithoutBody())
	if actual := proposal.Size() - withoutBody.Size(); actual != testBodySizeBytes {
		t.Errorf("the body adds %d bytes to the proposal, expected %d", actual, testBodySizeBytes)
	}

	otherBody, _ := units.ParseIndexSet("1-10")
	encoded := bytes.Replace(encodeMessage(proposal), []byte(proposal.Content.transactions), []byte(otherBody), 1)
	if _, err := cluster.keyring.DecodeMessage(encoded); err == nil {
		t.Error("decoded a proposal whose body differs from its header's digest, expected an error")
	}

	cluster.deliverMessage(0, 1, withoutBody)
	if actual := cluster.replicas[1].lastSent.Verdict.Step; actual != Reject {
		t.Errorf("verdict on a new block without its body = %s, expected reject", actual)
	}
}

func TestReplicaCommitsOnlyAfterBodyArrives(t *testing.T) {
	cluster := startLoadedCluster(1, nil)
	cluster.deliverFrames(func(sent frame) bool { return sent.receiver != 3 || sent.message.Kind() != "proposal" })
	if first, last := cluster.replicas[0].round.Height, cluster.replicas[3].round.Height; first != 2 || last != 1 {
		t.Fatalf("n0 is at height %d and n3, without the proposal, at height %d; expected 2 and 1", first, last)
	}

	cluster.deliverFrames(func(sent frame) bool { return sent.message.Kind() == "proposal" })
	if actual := cluster.replicas[3].round.Height; actual != 2 {
		t.Errorf("n3 is at height %d after the proposal, expected 2", actual)
	}
}

func TestLaggingReplicaDownloadsEachBodyOnceInBoundedReplies(t *testing.T) {
	const maxHeight = 300 // above checkpointInterval
	isIsolated := true
	var totalBodyBytes, maxBodyBytes int
	cluster := startLoadedCluster(maxHeight, func(sent frame) bool {
		if decision, ok := sent.message.(*Decision); ok && sent.receiver == 3 && !isIsolated {
			bodyBytes := decision.Size() - decision.limitBodies(0, 0).Size()
			totalBodyBytes += bodyBytes
			maxBodyBytes = max(maxBodyBytes, bodyBytes)
		}
		return isIsolated && (sent.sender == 3 || sent.receiver == 3)
	})
	cluster.runUntilCondition(units.Hour, func() bool { return cluster.replicas[0].round.Height > maxHeight })
	isIsolated = false
	cluster.runUntilTime(2 * units.Hour)

	if actual := cluster.replicas[3].round.Height; actual != maxHeight+1 {
		t.Fatalf("n3 is at height %d, expected %d", actual, maxHeight+1)
	}
	if totalBodyBytes != maxHeight*testBodySizeBytes || maxBodyBytes != 3*testBodySizeBytes {
		t.Errorf("n3 was sent %d bytes of bodies, up to %d at once; expected %d and %d",
			totalBodyBytes, maxBodyBytes, maxHeight*testBodySizeBytes, 3*testBodySizeBytes)
	}
}

func TestBlockIDDependsOnSeed(t *testing.T) {
	// Otherwise a reader of the trace could recompute the IDs of the flawed and of the valid block of a round.
	config := Config{Validators: units.SelectNodes(0, 1)}
	createID := func(seed int64) string {
		return NewBlock(NewRules(config, seed).NewSyntheticHeader(Round{Height: 1}, Draft{Flawed: true}), "").ID().String()
	}
	if first, second := createID(1), createID(2); first == second {
		t.Errorf("the flawed block is %s under both seeds, expected different IDs", first)
	}
}
