package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

const (
	powScenario  = "{duration: 4320 blocks, mining: {difficulty: {kind: fixed}}}"
	pbftScenario = "{duration: 600 rounds, consensus: pbft, nodes: 20}"
)

// options are the values of the command-line flags.
type options struct {
	binaryPath        string
	hybridScenario    string
	messageCount      int
	peerCommitCPUTime time.Duration
}

// workload is a row of the result table.
type workload struct {
	name string
	// scenario is a path or the name of a bundled example.
	scenario string
	// baselineCPUTime is compared with the CPU time per block. It is 0 if there is no baseline.
	baselineCPUTime time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.binaryPath, "wavetank", "./wavetank", "the `program` to measure")
	flag.StringVar(&o.hybridScenario, "hybrid", "testbed", "a hybrid `scenario` with 128 nodes of degree 8")
	flag.IntVar(&o.messageCount, "messages", 600, "the number of messages in the GossipSub baseline")
	flag.DurationVar(&o.peerCommitCPUTime, "peer-commit", 0,
		"the baseline for PBFT: the CPU time of one commit in another BFT implementation with 20 replicas")
	flag.Parse()
	if err := runBenchmarks(o); err != nil {
		log.Fatal(err)
	}
}

// runBenchmarks measures the GossipSub baseline and each workload, and prints the result table.
func runBenchmarks(o options) error {
	temporaryDirectory, err := os.MkdirTemp("", "tcpbench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporaryDirectory)

	workloads, err := prepareWorkloads(o, temporaryDirectory)
	if err != nil {
		return err
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "workload\theight\twall s\tCPU s\tpeak MiB\tms per block\tbaseline ms\tratio")
	for _, workload := range workloads {
		outputDirectory := filepath.Join(temporaryDirectory, workload.name)
		summary, manifest, err := runOnTCP(o.binaryPath, workload.scenario, outputDirectory)
		if err != nil {
			return fmt.Errorf("%s: %w", workload.name, err)
		}
		writeTableRow(table, workload, summary, manifest)
	}
	return nil
}

// prepareWorkloads writes the scenario files to directory, measures the GossipSub baseline, and returns the workloads.
func prepareWorkloads(o options, directory string) ([]workload, error) {
	powPath := filepath.Join(directory, "pow.yaml")
	if err := os.WriteFile(powPath, []byte(powScenario), 0o600); err != nil {
		return nil, err
	}
	pbftPath := filepath.Join(directory, "pbft.yaml")
	if err := os.WriteFile(pbftPath, []byte(pbftScenario), 0o600); err != nil {
		return nil, err
	}

	resolvedScenario, err := scenario.Load(powPath)
	if err != nil {
		return nil, err
	}
	messageCPUTime, err := measureGossipSubBaseline(resolvedScenario.Graph, o.messageCount)
	if err != nil {
		return nil, err
	}
	return []workload{
		{name: "pow", scenario: powPath, baselineCPUTime: messageCPUTime},
		{name: "hybrid", scenario: o.hybridScenario, baselineCPUTime: messageCPUTime},
		{name: "pbft", scenario: pbftPath, baselineCPUTime: o.peerCommitCPUTime},
	}, nil
}

// runOnTCP runs a scenario on the TCP engine in a new process, and returns the summary and the manifest of the run.
func runOnTCP(binaryPath, scenarioArgument, outputDirectory string) (*analysis.Summary, *trace.Manifest, error) {
	command := exec.Command(binaryPath, "run", scenarioArgument, "--engine", "tcp", "--json", "--out", outputDirectory)
	command.Stderr = os.Stderr
	stdout, err := command.Output()
	if err != nil {
		return nil, nil, err
	}

	var summary analysis.Summary
	if err := json.Unmarshal(stdout, &summary); err != nil {
		return nil, nil, err
	}
	manifest, err := trace.ReadManifest(outputDirectory)
	if err != nil {
		return nil, nil, err
	}
	return &summary, manifest, nil
}

// writeTableRow writes the tab-separated row of a workload. It omits the last two cells if the workload has no baseline.
func writeTableRow(w io.Writer, workload workload, summary *analysis.Summary, manifest *trace.Manifest) {
	height := summary.Chain.Height
	peakMemoryMiB := *manifest.PeakRSSBytes >> 20
	blockMilliseconds := *manifest.CPUSeconds * 1000 / float64(height)
	fmt.Fprintf(w, "%s\t%d\t%.1f\t%.1f\t%d\t%.1f",
		workload.name, height, *manifest.WallSeconds, *manifest.CPUSeconds, peakMemoryMiB, blockMilliseconds)

	baselineMilliseconds := workload.baselineCPUTime.Seconds() * 1000
	if baselineMilliseconds > 0 {
		fmt.Fprintf(w, "\t%.1f\t%.2fx", baselineMilliseconds, baselineMilliseconds/blockMilliseconds)
	}
	fmt.Fprintln(w)
}
