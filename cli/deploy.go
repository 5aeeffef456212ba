package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/sweep"
	"github.com/wavetank/wavetank/orchestrator/deploy"
)

// deployFlags are the flags of the subcommands of wavetank deploy. Only kubernetes has those of a sweep.
type deployFlags struct {
	scenario    scenarioFlags
	grid        sweepGridFlags
	image       string
	workerCount int
	// shardCount is 0 for a single run.
	shardCount int
}

// manifestRenderer converts a job to the manifest for one container platform.
type manifestRenderer func(deploy.Job) (string, error)

func (a *app) newDeployCommand() *cobra.Command {
	return newCommandGroup("deploy", "Print manifests that run a scenario in containers",
		a.newDeployComposeCommand(),
		a.newDeployKubernetesCommand(),
	)
}

func (a *app) newDeployComposeCommand() *cobra.Command {
	var flags deployFlags
	cmd := &cobra.Command{
		Use:     "compose SCENARIO",
		Short:   "Print a file for Docker Compose, or for docker stack deploy on a Swarm",
		Example: "  wavetank deploy compose quickstart --workers 8 > compose.yaml",
		Args:    requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.executeDeploy(cmd.Context(), args[0], &flags, a.renderComposeAndCheckHost)
		},
	}
	flags.addCommonFlags(cmd)
	return cmd
}

// renderComposeAndCheckHost is [deploy.RenderCompose]. A limit of this host is only a warning, since the file may be for another.
func (a *app) renderComposeAndCheckHost(job deploy.Job) (string, error) {
	if warning := job.CheckNeighborTable(); warning != "" {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	return deploy.RenderCompose(job)
}

func (a *app) newDeployKubernetesCommand() *cobra.Command {
	var flags deployFlags
	var printsClaim bool
	cmd := &cobra.Command{
		Use:   "kubernetes SCENARIO",
		Short: "Print Kubernetes Jobs for one run, or for a sharded sweep",
		Example: `  wavetank deploy kubernetes my.yaml --claim | kubectl create -f -
  wavetank deploy kubernetes my.yaml --workers 16 | kubectl create -f -
  wavetank deploy kubernetes my.yaml --shards 20 --seeds 1000 --vary mining.difficulty.kind=epoch,asert`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.validateSweepFlags(cmd); err != nil {
				return err
			}
			if printsClaim {
				return a.executeDeploy(cmd.Context(), args[0], &flags, deploy.RenderKubernetesClaim)
			}
			return a.executeDeploy(cmd.Context(), args[0], &flags, deploy.RenderKubernetes)
		},
	}

	flags.addCommonFlags(cmd)
	flags.grid.addFlags(cmd)
	cmd.Flags().IntVar(&flags.shardCount, "shards", 0, "run a sweep in `N` shards instead of one run")
	cmd.Flags().BoolVar(&printsClaim, "claim", false,
		"print only the volume claim for the results, which the Jobs need and which outlives them")
	return cmd
}

// addCommonFlags adds the flags that all platforms support.
func (f *deployFlags) addCommonFlags(cmd *cobra.Command) {
	f.scenario.addFlags(cmd)
	cmd.Flags().IntVar(&f.workerCount, "workers", 4, "distribute the peers across `N` containers, at most one per node")
	cmd.Flags().StringVar(&f.image, "image", "wavetank:local", "the container `image` to run, which scripts/image.sh builds")
}

// validateSweepFlags rejects an out-of-range --shards, and a mix of the flags of a single run with those of a sweep.
func (f *deployFlags) validateSweepFlags(cmd *cobra.Command) error {
	isSet := cmd.Flags().Changed
	switch {
	case isSet("shards") && isSet("workers"):
		return errors.New("specify --workers for one run, or --shards for a sweep, but not both")
	case !isSet("shards") && (isSet("vary") || isSet("sample") || isSet("seeds")):
		return errors.New("--sample, --vary and --seeds describe a sweep, and need --shards N")
	case isSet("shards") && (f.shardCount < 1 || f.shardCount > deploy.MaxShardCount):
		return fmt.Errorf("--shards %d: a Kubernetes Job supports 1 to %d shards", f.shardCount, deploy.MaxShardCount)
	}
	return nil
}

func (a *app) executeDeploy(ctx context.Context, scenarioName string, flags *deployFlags, renderManifest manifestRenderer) error {
	job, err := flags.buildJob(ctx, scenarioName)
	if err != nil {
		return err
	}

	manifest, err := renderManifest(*job)
	if err != nil {
		return err
	}
	return a.printResult(map[string]string{"manifest": manifest}, func(w io.Writer) { fmt.Fprint(w, manifest) })
}

// buildJob validates the scenario, and returns a job with the command-line arguments and the files that the containers need.
func (f *deployFlags) buildJob(ctx context.Context, scenarioName string) (*deploy.Job, error) {
	job := &deploy.Job{Image: f.image}

	_, isBundled := findBundledExample(scenarioName)
	if !isBundled && pathExists(scenarioName) {
		// A container does not have the host's symbolic links, and "../" in the scenario must resolve to the same files there.
		resolvedPath, err := resolveParentSymlinks(scenarioName)
		if err != nil {
			return nil, err
		}
		scenarioName = resolvedPath
		job.FilePaths = []string{resolvedPath}
	}

	job.Arguments = []string{scenarioName}
	for _, override := range f.scenario.listOverrides() {
		job.Arguments = append(job.Arguments, "--set="+override)
	}

	configureJob := f.configureRunJob
	if f.shardCount > 0 {
		configureJob = f.configureSweepJob
	}
	if err := configureJob(ctx, job, scenarioName); err != nil {
		return nil, err
	}

	if isBundled && len(job.FilePaths) > 0 {
		return nil, fmt.Errorf("paths are relative to the scenario file, so save the example first: wavetank init %s > %[1]s.yaml",
			scenarioName)
	}
	return job, nil
}

// configureRunJob completes job for a single run on workers.
func (f *deployFlags) configureRunJob(ctx context.Context, job *deploy.Job, scenarioName string) error {
	job.WorkerCount = f.workerCount

	runScenario, err := f.scenario.loadScenario(ctx, scenarioName)
	if err != nil {
		return err
	}
	return job.IncludeScenario(runScenario)
}

// configureSweepJob completes job for a sharded sweep.
func (f *deployFlags) configureSweepJob(ctx context.Context, job *deploy.Job, scenarioName string) error {
	job.ShardCount = f.shardCount
	job.Arguments = append(job.Arguments, fmt.Sprintf("--seeds=%d", f.grid.seedCount))
	for _, axis := range f.grid.axes {
		job.Arguments = append(job.Arguments, "--vary="+axis)
	}
	for _, sample := range f.grid.samples {
		job.Arguments = append(job.Arguments, "--sample="+sample)
	}

	// Planning the first shard validates every variant, and adds the files of each one to the job.
	firstShardFlags := sweepFlags{
		scenario:   f.scenario,
		grid:       f.grid,
		engineName: memory.EngineName,
		keepPolicy: string(sweep.KeepFailed),
		shard:      fmt.Sprintf("0/%d", f.shardCount),
	}
	_, err := firstShardFlags.buildPlan(ctx, scenarioName, job.IncludeScenario)
	return err
}
