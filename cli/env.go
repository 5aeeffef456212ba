package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/experiment/environment/stdio"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/scenario"
)

// waveOnlyFlagNames are the flags of wavetank env that configure the role wave.
var waveOnlyFlagNames = []string{"adversary", "step-blocks", "hash-cost"}

var errAgentExited = errors.New("the agent has exited, or has closed the standard output of wavetank env")

// envFlags are the flags of wavetank env.
type envFlags struct {
	scenario      scenarioFlags
	roleName      string
	wave          environment.Wave
	serverOptions stdio.Options
}

func (a *app) newEnvCommand() *cobra.Command {
	flags := envFlags{wave: environment.DefaultWave()}
	cmd := &cobra.Command{
		Use:   "env SCENARIO",
		Short: "Let an outside agent play one role of a scenario, over standard input and output",
		Long: `Let an outside agent play one role of a scenario, over standard input and output.

The first line of output names the role's features and actions. Each line of input is a JSON request, and gets one response:

  {"command":"reset","seed":7}
  {"command":"step","actions":[0]}
  {"command":"summary"}
  {"command":"save","directory":"runs/episode"}

docs/environments.md specifies the protocol, and the Python package wavetank implements a client.`,
		Example: `  wavetank env defense-agent
  wavetank env trust --count 8 --autoreset --binary
  wavetank env defense --role wave --step-blocks 6`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeEnv(cmd, args[0], &flags) },
	}

	flags.scenario.addFlags(cmd)
	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.roleName, "role", "",
		"the `role` to play: defense, trust or wave (default: defense or trust if the scenario has that agent, and otherwise wave if it mines)")
	flagSet.IntVar(&flags.serverOptions.EnvironmentCount, "count", 1, "step `N` environments with each request")
	flagSet.BoolVar(&flags.serverOptions.HasAutoreset, "autoreset", false, "start the next episode in the step after the last one")
	flagSet.BoolVar(&flags.serverOptions.IsBinary, "binary", false, "send timesteps as binary frames")
	flagSet.StringVar(&flags.wave.AdversaryName, "adversary", "", "the `name` of the adversary that wave replaces (default: the only miner)")
	flagSet.Int64Var(&flags.wave.StepBlocks, "step-blocks", flags.wave.StepBlocks, "an action of wave applies for `N` blocks")
	flagSet.Float64Var(&flags.wave.HashCost, "hash-cost", flags.wave.HashCost,
		"the `cost` to wave, in block rewards, of the hashes that find one block at difficulty 1")
	return cmd
}

func (a *app) executeEnv(cmd *cobra.Command, scenarioName string, flags *envFlags) error {
	ctx, cancel := context.WithCancelCause(cmd.Context())
	defer cancel(nil)
	if output, isFile := a.stdout.(*os.File); isFile {
		go func() {
			if stdio.WaitForHangup(output) {
				cancel(errAgentExited)
			}
		}()
	}

	source, err := openScenarioSource(ctx, scenarioName)
	if err != nil {
		return err
	}
	config := environment.Config{Source: source, Overrides: flags.scenario.listOverrides()}

	// Reading a request cannot be interrupted. The grace period lets a run that is being saved close its directory.
	graceCtx, releaseGraceCtx := process.WithGracePeriod(ctx)
	defer releaseGraceCtx()
	_, err = callInterruptibly(graceCtx, func() (_ struct{}, err error) {
		config.Role, err = flags.selectRole(cmd, source)
		if err == nil {
			err = stdio.Serve(ctx, config, flags.serverOptions, cmd.InOrStdin(), a.stdout)
		}
		return struct{}{}, err
	})
	if errors.Is(err, environment.ErrInvalidRun) || errors.Is(err, errAgentExited) {
		fmt.Fprintln(a.stderr, err)
		return exitInvalid
	}
	return err
}

// selectRole returns the role that --role names, or the default for source. It rejects the flags of another role.
func (f *envFlags) selectRole(cmd *cobra.Command, source *scenario.Source) (environment.Role, error) {
	roleName := f.roleName
	if !cmd.Flags().Changed("role") {
		s, err := source.Resolve(f.scenario.listOverrides()...)
		if err != nil {
			return nil, err
		}
		roleName = selectDefaultRole(s).Task().Name
	}

	if roleName == f.wave.Task().Name {
		return f.wave, nil
	}
	for _, role := range []environment.Role{environment.Defense{}, environment.Trust{}} {
		if roleName == role.Task().Name {
			return role, rejectWaveOnlyFlags(cmd, roleName)
		}
	}
	return nil, fmt.Errorf("--role %q: choose from defense, trust, wave", roleName)
}

func selectDefaultRole(s *scenario.Scenario) environment.Role {
	switch {
	case s.HasDefense():
		return environment.Defense{}
	case s.HasMining() && !s.Trust.IsEnabled():
		return environment.Wave{}
	}
	return environment.Trust{}
}

func rejectWaveOnlyFlags(cmd *cobra.Command, roleName string) error {
	for _, flagName := range waveOnlyFlagNames {
		if cmd.Flags().Changed(flagName) {
			return fmt.Errorf("--%s does nothing for the role %s; add --role wave", flagName, roleName)
		}
	}
	return nil
}
