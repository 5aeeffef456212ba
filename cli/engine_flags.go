package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/engine/tcp"
	"github.com/wavetank/wavetank/engine/wallclock"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/cluster"
	"github.com/wavetank/wavetank/scenario"
)

// These are the values of --clock.
const (
	clockVirtual = "virtual"
	clockWall    = "wall"
)

// These are the limits of --speed.
const (
	minSpeedFactor = 0.001
	maxSpeedFactor = 1_000_000
)

// engineFlags select the engine, the clock and the worker processes of a run.
type engineFlags struct {
	engineName    string
	clockName     string
	speedFactor   float64
	clusterConfig cluster.Config
	secretPath    string
	// flagSet distinguishes a flag that was set explicitly from one that has its default value.
	flagSet *pflag.FlagSet
}

func (f *engineFlags) addFlags(cmd *cobra.Command) {
	f.flagSet = cmd.Flags()
	f.flagSet.StringVar(&f.engineName, "engine", p2p.EngineName, "tcp for real libp2p peers, or memory for the same trace without sockets")
	f.flagSet.StringVar(&f.clockName, "clock", clockVirtual,
		"virtual, or wall for unmodified GossipSub in real time, which is not reproducible")
	f.flagSet.Float64Var(&f.speedFactor, "speed", 1, "with --clock wall, run `X` times faster than real time")
	f.flagSet.IntVar(&f.clusterConfig.WorkerCount, "workers", 0, "distribute the peers across `N` worker processes")
	f.flagSet.StringVar(&f.clusterConfig.ListenAddress, "listen", "", "listen for workers at this `host:port` instead of starting them")
	f.flagSet.DurationVar(&f.clusterConfig.JoinTimeout, "wait", 25*time.Second, "the timeout for the next worker to join")
	addSecretFileFlag(cmd, &f.secretPath)
}

func addSecretFileFlag(cmd *cobra.Command, secretPath *string) {
	cmd.Flags().StringVar(secretPath, "secret-file", "", "read the cluster secret from this `file` instead of $"+cluster.SecretVariable)
}

// validateFlags rejects out-of-range values, conflicting flags, and flags that would have no effect.
func (f *engineFlags) validateFlags() error {
	isSet := f.flagSet.Changed
	usesWallClock := f.clockName == clockWall
	usesWorkers := isSet("workers")
	isSpeedInRange := f.speedFactor >= minSpeedFactor && f.speedFactor <= maxSpeedFactor // False for NaN.
	hasListenAddress := f.clusterConfig.ListenAddress != ""

	switch {
	case !usesWallClock && f.clockName != clockVirtual:
		return fmt.Errorf("--clock %s: choose virtual or wall", f.clockName)
	case !usesWallClock && isSet("speed"):
		return errors.New("--speed needs --clock wall; virtual time always advances as fast as possible")
	case !isSpeedInRange:
		return fmt.Errorf("--speed %v: specify a factor from %g to %d", f.speedFactor, minSpeedFactor, maxSpeedFactor)
	case (usesWallClock || usesWorkers) && f.engineName != p2p.EngineName:
		return errors.New("--clock wall and --workers need --engine tcp")
	case usesWallClock && usesWorkers:
		return errors.New("--clock wall runs in one process; omit --workers")
	case !usesWorkers && (isSet("listen") || isSet("wait")):
		return errors.New("--listen and --wait need --workers N")
	case f.clusterConfig.JoinTimeout <= 0:
		return newWaitFlagError(f.clusterConfig.JoinTimeout)
	case isSet("listen") && !hasListenAddress:
		return errors.New("--listen needs a host and a port, such as 0.0.0.0:7400")
	case f.secretPath != "" && !hasListenAddress:
		return errors.New("--secret-file needs --listen; workers that the run starts itself use a random secret")
	}
	return nil
}

// newWaitFlagError returns the error for a value of --wait that is not positive.
func newWaitFlagError(timeout time.Duration) error {
	return fmt.Errorf("--wait %s: specify a positive timeout, such as 2m", timeout)
}

// createLauncher validates flags, and returns the launcher that they select. If err is nil, the caller must call closeLauncher
// after the run.
func (a *app) createLauncher(
	ctx context.Context, flags *engineFlags, runScenario *scenario.Scenario,
) (launcher orchestrator.Launcher, closeLauncher func(), err error) {
	launcher, err = findLauncher(flags.engineName)
	if err != nil {
		return orchestrator.Launcher{}, nil, err
	}
	if err := flags.validateFlags(); err != nil {
		return orchestrator.Launcher{}, nil, err
	}

	closeLauncher = func() {}
	switch {
	case flags.clockName == clockWall:
		launcher = wallclock.NewLauncher(flags.speedFactor, func(address string) {
			a.announceAddress(ctx, "observers can join at", address)
		})
	case flags.flagSet.Changed("workers"):
		listener, err := a.listenForWorkers(ctx, flags, runScenario)
		if err != nil {
			return orchestrator.Launcher{}, nil, err
		}
		launcher = cluster.NewLauncher(listener)
		closeLauncher = listener.Close
	case launcher.Name == p2p.EngineName:
		launcher = tcp.NewSingleCoreLauncher()
	}
	return launcher, closeLauncher, nil
}

// listenForWorkers opens the listener that the workers of a run connect to. With --listen, the user starts the workers,
// so it also loads the shared secret and prints the address.
func (a *app) listenForWorkers(ctx context.Context, flags *engineFlags, runScenario *scenario.Scenario) (*cluster.ControlListener, error) {
	clusterConfig := flags.clusterConfig
	if err := cluster.CheckWorkerCount(clusterConfig.WorkerCount, runScenario); err != nil {
		return nil, err
	}

	hasExternalWorkers := clusterConfig.ListenAddress != ""
	if hasExternalWorkers {
		secret, err := cluster.LoadSecret(flags.secretPath)
		if err != nil {
			return nil, err
		}
		clusterConfig.Secret = secret
	}

	listener, err := cluster.OpenControlListener(ctx, clusterConfig)
	if err != nil {
		return nil, err
	}
	if hasExternalWorkers {
		a.announceAddress(ctx, "waiting for workers at", listener.Address())
	}
	return listener, nil
}

// findLauncher returns the single-process, virtual-time launcher for a value of --engine.
func findLauncher(engineName string) (orchestrator.Launcher, error) {
	switch engineName {
	case p2p.EngineName:
		return tcp.NewLauncher(), nil
	case memory.EngineName:
		return memory.NewLauncher(), nil
	default:
		return orchestrator.Launcher{}, fmt.Errorf("--engine %s: choose tcp or memory", engineName)
	}
}
