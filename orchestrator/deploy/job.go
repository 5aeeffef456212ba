package deploy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/orchestrator/cluster"
	"github.com/wavetank/wavetank/scenario"
)

// Job is a run on workers, or a sweep in shards. The caller sets the first group of fields, with exactly one of the two counts
// above 0, and then calls [Job.IncludeScenario] for each scenario that the job runs. The templates refer to the fields by name.
type Job struct {
	// Image is the name of the container image.
	Image string
	// Arguments are the command-line arguments after `run` or `sweep`: the scenario, and the flags that modify it.
	Arguments []string
	// FilePaths are the absolute paths of the scenario file and its input files. The container mounts each at the same path.
	FilePaths []string
	// WorkerCount is the number of worker containers of a run, or 0 for a sweep.
	WorkerCount int
	// ShardCount is the number of shards of a sweep, or 0 for a run.
	ShardCount int

	// Name is the base name of the Kubernetes objects. It is a DNS label that is short enough to take a suffix.
	Name string
	// MemoryLimitMiB is the memory limit of the orchestrator's container, or of each shard's container.
	MemoryLimitMiB int
	// WorkerMemoryLimitMiB is the memory limit of each worker's container.
	WorkerMemoryLimitMiB int
	// NeighborEntryCount is the estimated number of ARP entries of a run whose containers are all on one host.
	NeighborEntryCount int
}

// IncludeScenario adds the input files of s to the job, and raises the memory limits to the estimate for s.
// A sweep includes each of its variants, and takes its name from the first. For a run, IncludeScenario returns an error
// if the worker count is not valid for s.
func (j *Job) IncludeScenario(s *scenario.Scenario) error {
	j.MemoryLimitMiB = max(j.MemoryLimitMiB, estimateMemoryLimitMiB(s))
	j.FilePaths = slices.Concat(j.FilePaths, s.InputPaths())
	slices.Sort(j.FilePaths)
	j.FilePaths = slices.Compact(j.FilePaths)

	name := buildObjectName(s.Name)
	if j.ShardCount > 0 {
		// The suffix prevents a collision with a run of the same scenario, whose volume claim has a different access mode.
		j.Name = cmp.Or(j.Name, name+"-sweep")
		return nil
	}

	if err := cluster.CheckWorkerCount(j.WorkerCount, s); err != nil {
		return err
	}
	j.Name = name
	j.WorkerMemoryLimitMiB = estimateWorkerMemoryLimitMiB(s, j.WorkerCount)
	j.NeighborEntryCount = estimateNeighborEntryCount(s, j.WorkerCount)
	return nil
}

// maxScenarioLabelLength leaves room for a prefix and the suffixes within the 63 characters of a DNS label.
const maxScenarioLabelLength = 30

var nonLabelCharactersPattern = regexp.MustCompile(`[^a-z0-9]+`)

// buildObjectName converts scenarioName to a DNS label that begins with "wavetank-".
func buildObjectName(scenarioName string) string {
	label := nonLabelCharactersPattern.ReplaceAllString(strings.ToLower(scenarioName), "-")
	label = label[:min(len(label), maxScenarioLabelLength)]
	label = strings.Trim(label, "-")
	return "wavetank-" + cmp.Or(label, "run")
}
