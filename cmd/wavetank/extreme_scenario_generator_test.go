//go:build slow

package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/wavetank/wavetank/internal/keyed"
)

var choiceListPattern = regexp.MustCompile(`<[^>]*>`)

// The templates of extreme scenarios. Each <a|b|c> is replaced by one of its choices.
var (
	extremeLatencies = []string{
		"{kind: constant, delay: <1us|100us|10ms|2s|10m|1d>}",
		"{kind: lognormal, median: <1us|10ms|2s|1h>, sigma: <0|0.5|2>}",
		"{kind: uniform, min: 1us, max: <1ms|1s|1d>}",
		"{kind: geometric, base: <1us|1ms|1h>, jitter: <0|2>}",
	}
	extremeTopologies = []string{"{kind: <regular|random|scale-free|small-world>}", "{kind: <regular|full|line|ring|star>}"}
	extremeRules      = []string{
		"{kind: <fixed|bitcoin|eda|cw144|dgw|etc>}",
		"{kind: epoch, window: <1|144|100000>}",
		"{kind: asert, half_life: <1|288|100000>}",
		"{kind: lwma, blocks: <2|1000>, cap: <6|none>}",
	}
	extremeChurns = []string{
		"{}", "{}", "{outages: {every: <1s|10m|1d>, for: <1us|500ms>}}", "{growth: <-50%|1000%>, daily_cycle: <0%|100%>}",
	}
	extremeNetworkFaults = []string{
		"kind: <crash|partition>",
		"kind: loss, rate: <50%|99%|100%>",
		"kind: latency, factor: <1%|1000|1000000>",
		"kind: latency, delay: <1s|10m|30d>",
	}
	extremeMiningFaults = []string{"kind: hashrate, factor: <0|1000>", "kind: clock_skew, offset: <-3650d|-1h|30d|3650d>"}
	extremeMiners       = []string{
		"kind: <selfish|hopper>",
		"kind: wave, shape: <square|jitter|sine|rotating|poisoning>, <active: 1s, idle: 1s|active: 1 blocks, idle: 1 blocks>",
		"kind: timestamp, mode: <backdate|future|warp>",
		"kind: timestamp, mode: future, offset: 3650d",
		"kind: double_spend, confirmations: <1|100000>, give_up: <1|100000>",
		"kind: eclipse, victims: <1|30>, mode: <starve|feed>",
	}
	extremeVoters = []string{
		"kind: spam, burst: <8|1000>",
		"kind: <silent|delay|equivocate|forge|invalid_proposer|twins>",
		"kind: twins, reshuffle: 1us",
		"kind: flip, rate: 100%, tipping: <true|false>",
	}
	extremeDefenses = []string{
		"{controller: <static|thompson|dqn>, window: <24|144|3024>, every_node: <false|true>}",
		"{controller: dqn, window: <24|3024>, govern: true}",
	}
	extremeTrustModels = []string{
		"{model: <beta|eigentrust|formula>, every: <1|10>, govern: <false|true>}",
		"{model: ddqn, learning: {batch: <1|64|4096>, replay: <20000|10000000>}}",
	}
)

// extremeScenarioGenerator writes the YAML of one random scenario.
type extremeScenarioGenerator struct {
	random *keyed.Stream
	lines  []string
}

// generateExtremeScenario returns a scenario that depends only on seed, and whose values are at or near the limits of their keys.
// It need not be valid.
func generateExtremeScenario(seed int64) string {
	g := &extremeScenarioGenerator{random: keyed.New(seed, "extreme scenario").Stream()}
	consensus := g.pickOne("pow", "pbft", "hybrid")
	g.addLine("seed: %d", seed)
	g.addLine("consensus: %s", consensus)
	g.addLine("nodes: <1|2|4|16|128|256|1024|2000|10000|100000>")
	g.addLine("duration: <1s|1h|2d|30d|3000d|36500d|3 blocks|1000 blocks|10000000 blocks|3 rounds|100000 rounds>")
	g.addLine("network:")
	g.addLine("  latency: %s", g.pickOne(extremeLatencies...))
	g.addLine("  loss: <0%%|0%%|0%%|50%%|99%%>")
	g.addLine("  bandwidth: <unlimited|unlimited|unlimited|1kbit|1Mbit>")

	var adversaries, faults []string
	faults = append(faults, extremeNetworkFaults...)
	if consensus == "pbft" {
		g.addLine("trace: {messages: <false|false|true>}")
	} else {
		g.addMiningKeys()
		faults = append(faults, extremeMiningFaults...)
		for _, miner := range extremeMiners {
			adversaries = append(adversaries, miner+", hashrate: <1%|30%|90%>, identities: <fixed|fresh>")
		}
	}
	if consensus != "pow" {
		g.addCommitteeKeys()
		adversaries = append(adversaries, extremeVoters...)
	}

	g.addLine("adversaries:")
	for i := range g.random.IntN(3) {
		g.addLine("  a%d: {%s, nodes: <1|1|6|85|340>}", i, g.pickOne(adversaries...))
	}
	g.addLine("faults:")
	for range g.random.IntN(4) {
		g.addLine("  - {%s, at: <0s|0s|1s|1h><||, for: 1m|, for: 1d><||, nodes: 1|, nodes: 7|, nodes: 100>}", g.pickOne(faults...))
	}
	return strings.Join(g.lines, "\n")
}

// addMiningKeys must follow the keys under network.
func (g *extremeScenarioGenerator) addMiningKeys() {
	g.addLine("  topology: %s", g.pickOne(extremeTopologies...))
	g.addLine("trace: {messages: <false|false|true>, arrivals: <false|true>}")
	g.addLine("mining:")
	g.addLine("  block_time: <1s|13s|10m|1d>")
	g.addLine("  block_size: <80B|1MB|10GB>")
	g.addLine("  initial_difficulty: <0.1%%|100%%|100%%|1000%%>")
	g.addLine("  difficulty: %s", g.pickOne(extremeRules...))
	g.addLine("  churn: %s", g.pickOne(extremeChurns...))
	if g.random.IntN(3) == 0 {
		g.addLine("defense: %s", g.pickOne(extremeDefenses...))
	}
}

func (g *extremeScenarioGenerator) addCommitteeKeys() {
	g.addLine("pbft: {error_rate: <0%%|0%%|30%%|100%%>, invalid_proposals: <0%%|0%%|100%%>%s%s}",
		"<|||, timeout: 1ms|, timeout: 1s|, timeout: 10m|, timeout: 30d>", "<|||, validators: 4|, validators: 1024>")
	if g.random.IntN(3) == 0 {
		g.addLine("trust: %s", g.pickOne(extremeTrustModels...))
	}
}

func (g *extremeScenarioGenerator) pickOne(choices ...string) string {
	return choices[g.random.IntN(len(choices))]
}

// addLine formats a line, replaces each list of choices in it, and appends it to g.lines.
func (g *extremeScenarioGenerator) addLine(format string, args ...any) {
	line := choiceListPattern.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(choiceList string) string {
		return g.pickOne(strings.Split(strings.Trim(choiceList, "<>"), "|")...)
	})
	g.lines = append(g.lines, line)
}
