package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/orchestrator/cluster"
)

// workerFlags are the flags of wavetank worker.
type workerFlags struct {
	workerConfig cluster.WorkerConfig
	secretPath   string
	// isChildProcess is the hidden flag --child, which an orchestrator passes to the workers that it starts.
	isChildProcess bool
}

func (a *app) newWorkerCommand() *cobra.Command {
	var flags workerFlags
	cmd := &cobra.Command{
		Use:   "worker HOST:PORT",
		Short: "Host a subset of the peers of a run that listens for workers",
		Example: `  wavetank run quickstart --workers 2 --listen 127.0.0.1:7400 &
  wavetank worker 127.0.0.1:7400 &
  wavetank worker 127.0.0.1:7400`,
		Args: requireOneArgument("the address that the run listens on"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeWorker(cmd.Context(), args[0], &flags) },
	}

	flagSet := cmd.Flags()
	flagSet.IntVar(&flags.workerConfig.Index, "index", cluster.AnyIndex,
		"join as worker-`N`, counting from 0; -1 selects the first unused index")
	flagSet.DurationVar(&flags.workerConfig.ConnectTimeout, "wait", 2*time.Minute,
		"the timeout for connecting to the run, including retries")
	flagSet.BoolVar(&flags.isChildProcess, "child", false, "")
	flagSet.Lookup("child").Hidden = true
	addSecretFileFlag(cmd, &flags.secretPath)
	return cmd
}

func (a *app) executeWorker(ctx context.Context, orchestratorAddress string, flags *workerFlags) error {
	workerConfig := flags.workerConfig
	if workerConfig.ConnectTimeout <= 0 {
		return newWaitFlagError(workerConfig.ConnectTimeout)
	}
	if workerConfig.Index < cluster.AnyIndex {
		return fmt.Errorf("--index %d: worker indexes start at 0", workerConfig.Index)
	}

	// The terminal sends these signals to the orchestrator too, which then shuts the run down cleanly.
	if flags.isChildProcess {
		signal.Ignore(os.Interrupt, syscall.SIGHUP)
	}

	secret, err := cluster.LoadSecret(flags.secretPath)
	if err != nil {
		return err
	}
	workerConfig.Secret = secret
	workerConfig.OrchestratorAddress = orchestratorAddress

	hostedNodes, err := cluster.RunWorker(ctx, workerConfig)
	// A rejected join request is bad input. Any other error means that the run did not complete.
	if errors.Is(err, cluster.ErrJoinRejected) {
		return err
	}
	if err != nil {
		fmt.Fprintln(a.stderr, err)
		return exitInvalid
	}

	return a.printResult(map[string]string{"nodes": hostedNodes.String()}, func(w io.Writer) {
		fmt.Fprintf(w, "hosted %s to the end of the run\n", hostedNodes)
	})
}
