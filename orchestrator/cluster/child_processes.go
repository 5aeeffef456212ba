package cluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// childProcesses contains the workers that the orchestrator starts itself, by running the worker command of its own
// executable.
type childProcesses struct {
	killAll context.CancelFunc
	// running counts the processes that have not exited.
	running sync.WaitGroup
}

// startChildProcesses starts all the workers of listener. onFailure is called, on another goroutine, for each one that is
// killed or exits with an error.
func startChildProcesses(listener *ControlListener, onFailure func(error)) (*childProcesses, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}

	ctx, killAll := context.WithCancel(context.Background())
	children := &childProcesses{killAll: killAll}
	environment := buildChildEnvironment(listener.Config)

	for index := range listener.WorkerCount {
		var stderr bytes.Buffer
		command := exec.CommandContext(ctx, executable, "worker", listener.Address(),
			"--index", strconv.Itoa(index),
			"--wait", listener.JoinTimeout.String(),
			"--child",
		)
		command.Env = environment
		command.Stderr = &stderr
		if err := command.Start(); err != nil {
			children.killAndWait()
			return nil, fmt.Errorf("%s cannot be started: %w", formatWorkerName(index), err)
		}

		children.running.Go(func() {
			if err := command.Wait(); err != nil {
				firstLine, _, _ := strings.Cut(stderr.String(), "\n")
				onFailure(fmt.Errorf("%s was lost: %w %s", formatWorkerName(index), err, firstLine))
			}
		})
	}
	return children, nil
}

// buildChildEnvironment returns this process's environment with the secret and a default GOMAXPROCS. The default divides
// the cores among the workers, because more threads than cores only add wake-ups. It precedes the inherited variables, and
// os/exec uses the last value of a duplicate, so a GOMAXPROCS that the user has set overrides it.
func buildChildEnvironment(config Config) []string {
	coresPerWorker := max(runtime.GOMAXPROCS(0)/config.WorkerCount, 1)
	return slices.Concat(
		[]string{"GOMAXPROCS=" + strconv.Itoa(coresPerWorker)},
		os.Environ(),
		[]string{SecretVariable + "=" + *config.Secret.text},
	)
}

// killAndWait kills the processes and waits until they have exited. Workers store nothing, so no data is lost.
func (c *childProcesses) killAndWait() {
	c.killAll()
	c.running.Wait()
}
