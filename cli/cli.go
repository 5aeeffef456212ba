package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/process"
)

// signalDebouncePeriod is how long further signals are ignored after the first one. After this period, a second Ctrl-C terminates
// the program immediately. The period is not zero because timeout(1) sends two signals in a row for a single timeout.
const signalDebouncePeriod = time.Second

// logLevelDisabled is the default value of --log.
const logLevelDisabled = "disabled"

// logLevels are the valid values of --log.
var logLevels = []string{"debug", "info", "warn", "error", logLevelDisabled}

// app is the state that all commands share: the output streams and the global flags.
type app struct {
	// stdout receives results.
	stdout io.Writer
	// stderr receives progress, logs, notes and errors.
	stderr io.Writer
	// isJSONOutput is the value of --json.
	isJSONOutput bool
	logLevel     string
}

// Main runs the command line in [os.Args], and returns the exit code to pass to [os.Exit].
// It configures the garbage collector, and cancels the command on SIGINT, SIGTERM or SIGHUP.
func Main() int {
	process.ConfigureGC()

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// nohup sets SIGHUP to be ignored, and installing a handler would undo that.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, removeSignalHandlers := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(signalDebouncePeriod, removeSignalHandlers) })

	return Execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// Execute runs the command line args, which excludes the program name, and returns its exit code.
// Canceling ctx interrupts the command. A panic is written to stderr with its stack.
func Execute(ctx context.Context, args []string, stdout, stderr io.Writer) (code int) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			process.PrintPanic(stderr, panicValue)
			code = process.PanicExitCode
		}
	}()

	application := &app{stdout: stdout, stderr: stderr}
	root := application.newRootCommand()
	root.SetArgs(args)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if reportedCode, ok := errors.AsType[exitCode](err); ok {
		return int(reportedCode)
	}

	fmt.Fprintln(stderr, err)
	isInterrupted := ctx.Err() != nil
	isDiskFull := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	if isInterrupted || isDiskFull {
		return int(exitInvalid)
	}
	return int(exitBadInput)
}

// newRootCommand builds the complete command tree.
func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wavetank",
		Short: "Emulate a blockchain network under attack, reproducibly",
		Long: `wavetank runs a blockchain network and its attackers from a YAML scenario, on real libp2p
peers or in memory. The same scenario and seed always produce the same trace, byte for byte.

Exit codes: 0 passed, 1 an expectation or a safety check failed, 2 bad input,
3 the run is invalid or was interrupted, or the program panicked.`,
		Example: `  wavetank run quickstart
  wavetank init quickstart > my.yaml`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.attachLogger(cmd) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	a.addVersionFlag(root)
	globalFlags := root.PersistentFlags()
	globalFlags.BoolVar(&a.isJSONOutput, "json", false, "print the result as one JSON document")
	globalFlags.StringVar(&a.logLevel, "log", logLevelDisabled,
		"write JSON log lines of this `level` and above to standard error: debug, info, warn or error")

	root.AddCommand(a.newTopLevelCommands()...)

	// These steps modify the commands in the tree, so they must come last.
	rejectUnknownHelpTopics(root)
	registerFlagCompletions(root)
	enforceDecimalFlags(root)
	rejectRepeatedFlags(root)
	return root
}

// attachLogger validates --log, and adds a logger of that level to the context of cmd.
func (a *app) attachLogger(cmd *cobra.Command) error {
	level, err := zerolog.ParseLevel(a.logLevel)
	if err != nil || !slices.Contains(logLevels, a.logLevel) {
		return fmt.Errorf("--log %s: choose from %s", a.logLevel, strings.Join(logLevels, ", "))
	}

	logger := zerolog.New(zerolog.SyncWriter(a.stderr)).Level(level).With().Timestamp().Logger()
	cmd.SetContext(logger.WithContext(cmd.Context()))
	return nil
}
