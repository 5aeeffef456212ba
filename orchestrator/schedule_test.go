package orchestrator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

func TestFaultWithNodeCountSelectsValidatorsUnderPBFT(t *testing.T) {
	result := runtest.RunInMemory(t, "{duration: 10m, consensus: pbft, pbft: {validators: 4}, faults: [{kind: crash, nodes: 2}]}")
	if actual := *result.PBFT.CommittedHeight; actual != 0 {
		t.Errorf("committed height = %d, expected 0 with 2 of 4 validators crashed", actual)
	}
}

func TestNotesListSettingsThatHadNoEffect(t *testing.T) {
	const scenarioYAML = "{duration: 3 blocks, network: {latency: {kind: lognormal}, loss: 0, bandwidth: unlimited}}"
	graphPath := testenv.WriteTempFile(t, "shadow.gml", `graph [ node [ id 0 host_bandwidth_up "1 Gbit" ] node [ id 1 ] `+
		`edge [ source 0 target 1 latency "5 ms" jitter "0 ms" bandwidth "1 Gbit" packet_loss 0.01 ] ]`)
	topologyOverride := "network.topology={kind: file, path: " + graphPath + "}"

	for _, test := range []struct {
		name      string
		overrides []string
		// expectedNotes has one substring for each note, in order.
		expectedNotes []string
	}{
		{
			name:      "every setting used",
			overrides: []string{"nodes=2"},
		},
		{
			name:          "file used only as topology",
			overrides:     []string{topologyOverride},
			expectedNotes: []string{"latency in shadow.gml", "uplinks in shadow.gml", "bandwidth in shadow.gml", "packet loss in shadow.gml"},
		},
		{
			name:          "scenario keys override the file",
			overrides:     []string{topologyOverride, "network.latency={kind: links}", "network.loss=2%"},
			expectedNotes: []string{"network.uplink: file", "network.bandwidth: unlimited", "network.loss: 2%"},
		},
		{
			name:          "file used only for latency",
			overrides:     []string{"nodes=4", "network.latency={kind: links, path: " + graphPath + "}"},
			expectedNotes: []string{"uplinks", "bandwidth", "packet loss"},
		},
		{
			name:          "attack and fault scheduled after the end",
			overrides:     []string{"nodes=2", "adversaries.late={kind: hopper, from: 9d}", "faults=[{kind: crash, at: 8d}]"},
			expectedNotes: []string{"late never began", "crash fault never began"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			actual := runtest.RunInMemory(t, scenarioYAML, test.overrides...).Notes
			if !slices.EqualFunc(actual, test.expectedNotes, strings.Contains) {
				t.Errorf("notes = %q, expected one note for each of %q", actual, test.expectedNotes)
			}
		})
	}
}
