package clitest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/orchestrator/deploy"
	"github.com/wavetank/wavetank/scenario"
)

// HTMLInjectionName is a name that executes as a script in a page that does not escape it.
const HTMLInjectionName = "<script>alert(1)</script>"

// HTMLInjectionScenario is a hybrid scenario with both agents. Its name and its expectation execute as scripts in a page
// that does not escape them.
const HTMLInjectionScenario = `
name: "` + HTMLInjectionName + `"
nodes: 12
duration: 2d
consensus: hybrid
pbft: {validators: 4}
trust: {model: reputation}
defense: {controller: static}
adversaries:
  wave: {kind: wave}
expect: ['name != "</td><img src=x onerror=alert(1)>"']
`

// WriteInjectionAudit writes audit.html and audit.json, the audit of a block list with two names that need escaping:
// the wave miner is [HTMLInjectionName], and an honest miner is the spreadsheet formula =1+1.
// It leaves the source run in the directory mined, and the block list in blocks.jsonl.
func (s *Shell) WriteInjectionAudit() {
	s.t.Helper()
	s.WriteFile("wave.yaml", "{nodes: 4, duration: 20d, adversaries: {wave: {kind: wave, nodes: n3}}}")
	s.RequireSuccess(`
wavetank run wave.yaml --engine memory --no-report --out mined --set 'network.latency={kind: constant, delay: 1ms}'
sed 's|"n3"|"` + HTMLInjectionName + `"|; s|"n1"|"=1+1"|' mined/trace/blocks.jsonl > blocks.jsonl
wavetank audit blocks.jsonl --report audit.html --json > audit.json`)
}

// ManifestInjectionArgument is a command-line argument that a deployment manifest must escape. It contains a variable
// reference, quotes, YAML syntax and control characters.
const ManifestInjectionArgument = "--set=name=$(HOME) \"x\"\n- y: {\x7f\u0085"

// NewDeployJob returns a job with workerCount workers or shardCount shards; the other count must be 0. Its arguments are
// the path of a one-day scenario and [ManifestInjectionArgument]. The path needs escaping too, and the scenario's name is
// not a DNS label.
//
// The job includes one variant of the scenario for each key=value in variantSettings, and then the scenario itself.
func NewDeployJob(t *testing.T, workerCount, shardCount int, variantSettings ...string) deploy.Job {
	t.Helper()
	scenarioPath := filepath.Join(t.TempDir(), "my: $file.yaml")
	if err := os.WriteFile(scenarioPath, []byte("{name: '<Ünï> ._', duration: 1d}"), 0o644); err != nil {
		t.Fatal(err)
	}

	job := deploy.Job{
		Image:       "example/wavetank:1",
		Arguments:   []string{scenarioPath, ManifestInjectionArgument},
		FilePaths:   []string{scenarioPath},
		WorkerCount: workerCount,
		ShardCount:  shardCount,
	}
	for _, setting := range slices.Concat(variantSettings, []string{"seed=1"}) {
		variant, err := scenario.Load(scenarioPath, setting)
		if err != nil {
			t.Fatalf("cannot load the scenario with %s: %v", setting, err)
		}
		if err := job.IncludeScenario(variant); err != nil {
			t.Fatalf("cannot include the scenario with %s: %v", setting, err)
		}
	}
	return job
}
