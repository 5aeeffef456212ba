package protocol_test

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/scenario"
)

func TestBatchRoundTripsAsTextAndBinary(t *testing.T) {
	for text, expectedSize := range map[string]int{"250:0-999,1003": 250_250, "0:": 0} {
		var batch, decoded protocol.Batch
		testenv.RequireNoError(t, batch.UnmarshalText([]byte(text)))
		data, _ := batch.MarshalBinary()
		testenv.RequireNoError(t, decoded.UnmarshalBinary(data))
		if actual, _ := decoded.MarshalText(); string(actual) != text || decoded != batch || decoded.Size() != expectedSize {
			t.Errorf("%q becomes %q with %d bytes, expected the same batch with %d", text, actual, decoded.Size(), expectedSize)
		}
		for length := 1; length < len(data); length++ {
			if decoded.UnmarshalBinary(data[:length]) == nil {
				t.Errorf("the first %d of the %d bytes of %q decode without an error", length, len(data), text)
			}
		}
	}
}

func TestWorkloadIsRejectedUnlessProtocolTakesBatches(t *testing.T) {
	source, err := scenario.Parse("test.yaml", []byte(threeNodeScenario))
	testenv.RequireNoError(t, err)
	_, err = source.Resolve("workload.rate=1", "consensus="+registerScript(t, "scripted", script{}))
	if err == nil || !strings.Contains(err.Error(), "does not set TakesBatches") {
		t.Errorf("error = %v, expected one that names Spec.TakesBatches", err)
	}
}
