package clitest

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// Process is a command that runs in the background. Its standard error is a pipe that is not read between
// [Shell.StartProcess] and [Process.Wait], so a command that logs more than the pipe's capacity blocks until Wait.
type Process struct {
	command     *exec.Cmd
	stderrLines *bufio.Scanner
	// readyMatch is the match of the ready pattern, followed by its submatches.
	readyMatch []string
}

// StartProcess starts commandLine, and returns when a line of its standard error matches the regular expression readyPattern.
// The command replaces bash, so that it receives the signals that are sent to the process.
func (s *Shell) StartProcess(commandLine, readyPattern string) *Process {
	s.t.Helper()
	readyRegexp := regexp.MustCompile(readyPattern)
	command := s.newCommand("exec " + commandLine)
	stderrPipe, err := command.StderrPipe()
	if err != nil {
		s.t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}

	var stderr strings.Builder
	stderrLines := bufio.NewScanner(stderrPipe)
	for stderrLines.Scan() {
		line := stderrLines.Text()
		if match := readyRegexp.FindStringSubmatch(line); match != nil {
			return &Process{command: command, stderrLines: stderrLines, readyMatch: match}
		}
		stderr.WriteString(line + "\n")
	}
	s.t.Fatalf("%s exited before it printed a line that matches %s:\n%s", commandLine, readyPattern, &stderr)
	return nil
}

// StartLiveRun starts commandLine, which must be a `wavetank run` with --live. It returns when the live page is served.
func (s *Shell) StartLiveRun(commandLine string) (process *Process, pageURL string) {
	s.t.Helper()
	process = s.StartProcess(commandLine, "^watch the run at (.*)")
	return process, process.readyMatch[1]
}

// PID returns the process ID.
func (p *Process) PID() int {
	return p.command.Process.Pid
}

// Signal sends signal to the process.
func (p *Process) Signal(signal os.Signal) error {
	return p.command.Process.Signal(signal)
}

// Wait blocks until the process exits. It returns the exit code and the standard error after the line that matched the ready pattern.
func (p *Process) Wait() (exitCode int, stderr string) {
	var remainingStderr strings.Builder
	for p.stderrLines.Scan() {
		remainingStderr.WriteString(p.stderrLines.Text() + "\n")
	}
	_ = p.command.Wait() // the exit code reports any failure
	return p.command.ProcessState.ExitCode(), remainingStderr.String()
}

// InterruptAndWait sends SIGINT to the process, as Ctrl-C does, and returns the result of [Process.Wait].
func (p *Process) InterruptAndWait() (exitCode int, stderr string) {
	_ = p.Signal(os.Interrupt) // fails only if the process has already exited, and then Wait returns that exit code
	return p.Wait()
}
