package orchestrator_test

import (
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

// BenchmarkShortRun measures the fixed cost of a run, which a stress search pays for each schedule.
func BenchmarkShortRun(b *testing.B) {
	for _, duration := range []string{"1us", "3 blocks"} {
		b.Run(duration, func(b *testing.B) {
			s := runtest.Resolve(b, "{consensus: pbft, nodes: 4}", "duration="+duration)
			options := orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true}
			b.ReportAllocs()
			for b.Loop() {
				summary, err := orchestrator.Run(b.Context(), s, options)
				if err != nil || summary.Status != analysis.StatusPassed {
					b.Fatalf("Run returned %+v and %v, expected a passed run", summary, err)
				}
			}
		})
	}
}

func BenchmarkRelayOn1000Nodes(b *testing.B) {
	const scenarioYAML = `{nodes: 1000, duration: 1000 blocks, mining: {difficulty: {kind: fixed}},
  network: {topology: {kind: regular, degree: 17}}}`
	for _, relay := range []string{"push", "announce", "compact"} {
		b.Run(relay, func(b *testing.B) {
			s := runtest.Resolve(b, scenarioYAML, "mining.relay="+relay)
			for b.Loop() {
				_, err := orchestrator.Run(b.Context(), s, orchestrator.Options{Engine: memory.NewLauncher(), SkipDigest: true})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
