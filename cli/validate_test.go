package cli_test

import "testing"

// A delay attribute that the parser does not recognize must not be silently replaced with a default latency.
func TestValidateReportsUnreadDelayAttribute(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": "{duration: 1h, network: {topology: {kind: file, path: map}}}",
		"map":    "graph [ node [ id 0 lat 0 lon 0 ] node [ id 1 lat 0 lon 9 ] edge [ source 0 target 1 avg_rtt 80 ] ]",
		"plain":  "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 avg_rtt 80 ] ]",
	})

	requireCommand(t, exitBadInput, "network.latency: is required", "validate", "s.yaml", "--set", "network.topology.path=plain")
	requireCommand(t, exitBadInput, `map: line 1: "avg_rtt" is not read.*name it latency or rtt`, "validate", "s.yaml")
	requireCommand(t, exitBadInput, `"avg_rtt" is not read`,
		"validate", "s.yaml", "--set", "network={latency: {kind: links, path: map}}")
	requireCommand(t, exitPassed, `latency in map is not used.*geometric\n`,
		"validate", "s.yaml", "--set", "network.latency.kind=geometric")
}

func TestValidateRequiresRoundTripKeyForMatrix(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": "{duration: 1h, network: {latency: {kind: matrix, path: table}}}",
		"table":  "RTT (ms),a,b\na,0,80\nb,80,0\n",
	})

	requireCommand(t, exitBadInput, "network.latency.round_trip: is required", "validate", "s.yaml")
	requireCommand(t, exitPassed, anyOutput, "validate", "s.yaml", "--set", "network.latency.round_trip=false")
	requireCommand(t, exitPassed, anyOutput, "validate", "s.yaml", "--set", "network.latency.round_trip=true")
}

func TestValidateReportsMissingRoundTripAndUnitTogether(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": "{duration: 1h, network: {latency: {kind: matrix, path: table}}}",
		"table":  ",a,b\na,0,80\nb,80,0\n",
	})
	for _, key := range []string{"round_trip", "unit"} {
		requireCommand(t, exitBadInput, "network.latency."+key+": is required", "validate", "s.yaml")
	}
}

func TestValidateMatchesSiteNamesByWholeWords(t *testing.T) {
	enterDirectoryWithFiles(t, map[string]string{
		"s.yaml": "{duration: 1h, network: {latency: {kind: matrix, path: table, unit: ms, round_trip: true}}}",
		"table":  ",AUSTRALIA,Paris (eu-west-13)\nAUSTRALIA,0,80\nParis (eu-west-13),80,0\n",
	})

	for _, partialWord := range []string{"US", "eu-west-1"} {
		requireCommand(t, exitBadInput, "no site is named", "validate", "s.yaml", "--set", "network.latency.sites=["+partialWord+"]")
	}
	requireCommand(t, exitPassed, anyOutput, "validate", "s.yaml", "--set", "network.latency.sites=[australia, paris, eu-west-13]")
}

func TestValidateResolvesParentDirectoryFromSymlinkTarget(t *testing.T) {
	enterSymlinkedProject(t)
	requireCommand(t, exitPassed, "3 nodes", "validate", "link/s.yaml")
}

func TestValidateRejectsGovernanceWithoutTrustModel(t *testing.T) {
	requireCommand(t, exitBadInput, "trust.govern.*set trust.model", "validate", "govern", "--set", "trust.model=none")
}
