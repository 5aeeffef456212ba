package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// options are the values of the command-line flags.
type options struct {
	// binaryPath is the program to measure. If it is empty, the program is built from this module.
	binaryPath string
	// casePattern is a regular expression that selects cases by name.
	casePattern string
	repeatCount int
	listOnly    bool
	// commandByPeer maps the name of a peer to its command, with the placeholders {nodes} and {blocks}.
	commandByPeer map[string]string
}

func main() {
	log.SetFlags(0)
	o := parseFlags()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.runBenchmarks(ctx, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() *options {
	o := &options{commandByPeer: map[string]string{}}
	flag.StringVar(&o.binaryPath, "wavetank", "", "the `program` to measure (default: one built from this module)")
	flag.StringVar(&o.casePattern, "run", "", "measure only the cases whose names match this `regexp`")
	flag.IntVar(&o.repeatCount, "repeat", 3, "run each case `N` times, and report the repetition with the minimum CPU time")
	flag.BoolVar(&o.listOnly, "list", false, "list the cases and their commands")
	flag.Func("peer", "also measure a peer, as `name=command`; sh runs it with {nodes} and {blocks} substituted (repeatable)", o.addPeer)
	flag.Parse()
	return o
}

// addPeer parses the value of a -peer flag.
func (o *options) addPeer(flagValue string) error {
	peerName, command, _ := strings.Cut(flagValue, "=")
	isKnownPeer := peerName != "" && slices.ContainsFunc(listCases(), func(c benchmarkCase) bool { return c.peer.name == peerName })
	if command == "" || !isKnownPeer {
		return errors.New("expected name=command, with the name of a peer that -list shows")
	}
	o.commandByPeer[peerName] = command
	return nil
}

// runBenchmarks measures the selected cases and writes the table to w. With -list, it writes their commands instead.
func (o *options) runBenchmarks(ctx context.Context, w io.Writer) error {
	cases, err := o.selectCases()
	if err != nil {
		return err
	}
	if o.listOnly {
		for _, c := range cases {
			fmt.Fprintf(w, "%-30s %-9s %s\n", c.name, c.peer.name, c.command)
		}
		return nil
	}

	temporaryDirectory, err := os.MkdirTemp("", "wavetank-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporaryDirectory)
	if err := o.installBinary(ctx, filepath.Join(temporaryDirectory, "wavetank")); err != nil {
		return err
	}

	writeTableHeader(w, o.repeatCount)
	for _, c := range cases {
		result, err := o.measureCase(ctx, c, temporaryDirectory)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		writeTableRow(w, c, result)
	}
	return nil
}

// selectCases validates the command line, and returns the cases whose names match casePattern.
func (o *options) selectCases() ([]benchmarkCase, error) {
	pattern, err := regexp.Compile(o.casePattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	cases := slices.DeleteFunc(listCases(), func(c benchmarkCase) bool { return !pattern.MatchString(c.name) })

	switch {
	case len(cases) == 0:
		return nil, fmt.Errorf("-run %q matches no case; -list shows their names", o.casePattern)
	case o.repeatCount < 1:
		return nil, fmt.Errorf("-repeat is %d, and must be at least 1", o.repeatCount)
	case flag.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; select cases with -run", flag.Arg(0))
	}
	return cases, nil
}

// installBinary creates the program to measure at installPath: a new build, or a symbolic link to binaryPath.
func (o *options) installBinary(ctx context.Context, installPath string) error {
	if o.binaryPath == "" {
		buildCommand := exec.CommandContext(ctx, "go", "build", "-o", installPath, "github.com/wavetank/wavetank/cmd/wavetank")
		buildCommand.Stderr = os.Stderr
		return buildCommand.Run()
	}

	executablePath, err := exec.LookPath(o.binaryPath)
	if err != nil {
		return fmt.Errorf("-wavetank: %w", err)
	}
	absolutePath, err := filepath.Abs(executablePath)
	if err != nil {
		return fmt.Errorf("-wavetank: %w", err)
	}
	return os.Symlink(absolutePath, installPath)
}

func writeTableHeader(w io.Writer, repeatCount int) {
	fmt.Fprintf(w, "%s/%s, %d cores, minimum CPU time of %d\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), repeatCount)
	fmt.Fprintln(w, "| case | wall s | CPU s | peak MiB | peer | its CPU s | its peak MiB | CPU ratio |")
	fmt.Fprintln(w, "|---|--:|--:|--:|---|--:|--:|--:|")
}

// writeTableRow writes the row of case c. The last four cells are empty if no peer was measured.
func writeTableRow(w io.Writer, c benchmarkCase, result caseResult) {
	cpuSeconds := result.wavetank.cpuTime.Seconds()
	peerCells := "| | |"
	if result.peer.cpuTime > 0 {
		peerCPUSeconds := result.peer.cpuTime.Seconds()
		peerCells = fmt.Sprintf("%s | %.2f | %d | %.1f", c.peer.name, peerCPUSeconds, result.peer.peakMemoryMiB, peerCPUSeconds/cpuSeconds)
	}
	wallSeconds := result.wavetank.wallTime.Seconds()
	fmt.Fprintf(w, "| %s | %.2f | %.2f | %d | %s |\n", c.name, wallSeconds, cpuSeconds, result.wavetank.peakMemoryMiB, peerCells)
}
