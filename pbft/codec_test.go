package pbft

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/wavetank/wavetank/units"
)

// collectSampleFrames returns valid messages of every kind, and the cluster that signed them. It forces a view change by
// dropping the commits of the first view, and a catch-up by dropping every frame to n3.
func collectSampleFrames() (*testCluster, []frame) {
	cluster := newLoadedCluster(4, 1, Config{}, testLoad)
	cluster.now = units.Second
	var frames []frame
	cluster.shouldDrop = func(sent frame) bool {
		frames = append(frames, sent)
		containsCommit := sent.message.Kind() == "commit" || sent.message.Kind() == "resend"
		return sent.receiver == 3 || (cluster.now < testTimeout && containsCommit)
	}
	cluster.startReplicas()
	cluster.runUntilTime(10 * units.Second)

	finality := cluster.keyring.NewFinality(cluster.replicas[0].ledger.Recall(1).Certificate)
	return cluster, append(frames, frame{sender: 0, receiver: 1, message: finality})
}

func TestCodecRoundTripsMessagesAndRejectsTruncation(t *testing.T) {
	const expectedKindCount = 7 // all but "reject"
	cluster, frames := collectSampleFrames()

	seenKinds := map[string]bool{}
	for _, sample := range frames {
		expected := sample.message
		seenKinds[expected.Kind()] = true
		encoded := encodeMessage(expected)

		actual, err := cluster.keyring.DecodeMessage(encoded)
		if err != nil {
			t.Fatalf("cannot decode a message of kind %s: %v", expected.Kind(), err)
		}
		if decision, ok := expected.(*Decision); ok && len(decision.Path) == 0 {
			actual.(*Decision).Path = decision.Path // DeepEqual distinguishes an empty path from a nil one.
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Fatalf("decoded %+v, expected %+v", actual, expected)
		}

		for truncatedSize := range encoded {
			if _, err := cluster.keyring.DecodeMessage(encoded[:truncatedSize]); err == nil {
				t.Fatalf("decoded a message of kind %s truncated to %d bytes, expected an error", expected.Kind(), truncatedSize)
			}
		}
	}

	if len(seenKinds) != expectedKindCount {
		t.Errorf("the samples have the kinds %v, expected %d kinds", seenKinds, expectedKindCount)
	}
}

// FuzzReceive checks that any frame either fails to decode or survives another round trip through the codec,
// and that no single frame makes a replica panic, commit or change its view.
func FuzzReceive(f *testing.F) {
	_, frames := collectSampleFrames()
	for _, sample := range frames {
		f.Add(int32(sample.sender), encodeMessage(sample.message))
	}

	f.Fuzz(func(t *testing.T, sender int32, input []byte) {
		cluster := newTestCluster(4, 1, Config{})
		message, err := cluster.keyring.DecodeMessage(input)
		if err != nil {
			return
		}

		encoded := encodeMessage(message)
		decoded, err := cluster.keyring.DecodeMessage(encoded)
		if err != nil {
			t.Fatalf("cannot decode the encoding of %+v: %v", message, err)
		}
		if !bytes.Equal(encodeMessage(decoded), encoded) || decoded.Size() != message.Size() || decoded.Subject() != message.Subject() {
			t.Fatalf("decoded %+v, expected %+v", decoded, message)
		}

		cluster.startReplicas()
		cluster.hosts[1].Receive(units.Node(sender), message)
		if actual, expected := cluster.replicas[1].Round(), (Round{Height: 1}); actual != expected {
			t.Fatalf("after %+v the replica is at %+v, expected %+v", message, actual, expected)
		}
	})
}
