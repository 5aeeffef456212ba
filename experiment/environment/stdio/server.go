package stdio

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/environment"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/rl"
)

const (
	// MaxEnvironmentCount bounds Options.EnvironmentCount, since each environment contains a whole run.
	MaxEnvironmentCount = 1024
	maxRequestBytes     = 64 << 10
)

// Options contains the settings of a server.
type Options struct {
	// EnvironmentCount is the number of environments that each reset and step applies to.
	EnvironmentCount int
	// IsBinary selects binary frames for timesteps.
	IsBinary bool
	// HasAutoreset makes a step reset each environment whose episode has ended, and ignore that environment's action.
	HasAutoreset bool
}

// server is the state of [Serve].
type server struct {
	options      Options
	output       io.Writer
	task         rl.Task
	environments []*environment.Environment
	// isConcurrent is true if a step takes long enough to pay for a goroutine for each environment.
	isConcurrent bool
	hasReset     bool

	// timesteps and errs have each environment's latest result, and frame is the buffer for their binary encoding.
	timesteps []environment.Timestep
	errs      []error
	frame     []byte
}

// Serve writes the handshake to output, and then answers each line of input until input ends. It returns the first fatal error,
// after it has sent that to the client. An invalid config is returned before anything is written.
func Serve(ctx context.Context, config environment.Config, options Options, input io.Reader, output io.Writer) error {
	s, err := newServer(config, options, output)
	if err != nil {
		return err
	}
	defer s.closeEnvironments()

	err = s.writeLine(handshake{
		Protocol: ProtocolVersion, Role: s.task.Name, EnvironmentCount: options.EnvironmentCount,
		Features: s.task.Features, Actions: s.task.Actions,
	})
	if err != nil {
		return err
	}

	err = s.handleRequests(ctx, input)
	if err != nil {
		_ = s.writeError(err, true) // fails if the client has exited, and then only err matters
	}
	return err
}

func newServer(config environment.Config, options Options, output io.Writer) (*server, error) {
	count := options.EnvironmentCount
	if count < 1 || count > MaxEnvironmentCount {
		return nil, fmt.Errorf("the number of environments is %d, expected 1 to %d", count, MaxEnvironmentCount)
	}

	_, isTrust := config.Role.(environment.Trust)
	s := &server{
		options:      options,
		output:       output,
		task:         config.Role.Task(),
		isConcurrent: count > 1 && !isTrust,
		timesteps:    make([]environment.Timestep, count),
		errs:         make([]error, count),
	}
	for range count {
		created, err := environment.New(config)
		if err != nil {
			return nil, err
		}
		s.environments = append(s.environments, created)
	}
	return s, nil
}

func (s *server) closeEnvironments() {
	for _, served := range s.environments {
		served.Close()
	}
}

// handleRequests answers the lines of input until it ends, or until one causes a fatal error.
func (s *server) handleRequests(ctx context.Context, input io.Reader) error {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxRequestBytes)
	lineNumber := 1
	for ; scanner.Scan(); lineNumber++ {
		if err := s.handleLine(ctx, scanner.Bytes()); err != nil {
			return fmt.Errorf("request %d: %w", lineNumber, err)
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("request %d is longer than the limit of %d bytes", lineNumber, maxRequestBytes)
	}
	return scanner.Err()
}

func (s *server) handleLine(ctx context.Context, line []byte) error {
	parsed, err := parseRequest(line)
	if err != nil {
		return err
	}

	switch parsed.Command {
	case commandReset:
		return s.resetEnvironments(ctx, parsed.Seed)
	case commandStep:
		return s.stepEnvironments(ctx, parsed.Actions)
	case commandSummary, commandSave:
		// A failure leaves the episode intact, so that the client can correct the request.
		summary, err := s.summarizeEpisode(ctx, parsed)
		if err != nil {
			return s.writeError(err, false)
		}
		return s.writeLine(response{Summary: summary})
	}
	return fmt.Errorf("the command is %.40q, expected %s, %s, %s or %s",
		parsed.Command, commandReset, commandStep, commandSummary, commandSave)
}

// resetEnvironments starts an episode in each environment. Environment i gets the seed firstSeed + i. If firstSeed is nil,
// each continues its sequence of seeds, and the first reset uses the scenario's seed.
func (s *server) resetEnvironments(ctx context.Context, firstSeed *int64) error {
	if firstSeed == nil && !s.hasReset {
		firstSeed = new(s.environments[0].ScenarioSeed())
	}
	s.hasReset = true

	return s.updateEnvironments(func(index int) (environment.Timestep, error) {
		if firstSeed == nil {
			return s.environments[index].ResetNext(ctx)
		}
		return s.environments[index].Reset(ctx, *firstSeed+int64(index))
	})
}

func (s *server) stepEnvironments(ctx context.Context, actions []*int) error {
	if len(actions) != len(s.environments) {
		return fmt.Errorf("%w: actions has %d elements, expected %d", environment.ErrInvalidAction, len(actions), len(s.environments))
	}
	return s.updateEnvironments(func(index int) (environment.Timestep, error) {
		served := s.environments[index]
		if s.options.HasAutoreset && served.IsEpisodeEnded() {
			return served.ResetNext(ctx)
		}
		return served.Step(*actions[index])
	})
}

// updateEnvironments calls update for each environment, and writes the timesteps. It returns the error with the lowest index.
func (s *server) updateEnvironments(update func(index int) (environment.Timestep, error)) error {
	var group sync.WaitGroup
	for index := range s.environments {
		if !s.isConcurrent {
			s.timesteps[index], s.errs[index] = update(index)
			continue
		}
		group.Go(func() {
			defer process.ExitOnPanic()
			s.timesteps[index], s.errs[index] = update(index)
		})
	}
	group.Wait()

	for index, err := range s.errs {
		if err != nil {
			return fmt.Errorf("environment %d: %w", index, err)
		}
	}
	return s.writeTimesteps()
}

// summarizeEpisode returns the summary of an ended episode, and for commandSave stores its run.
func (s *server) summarizeEpisode(ctx context.Context, parsed *request) (*analysis.Summary, error) {
	switch {
	case parsed.Index < 0 || parsed.Index >= len(s.environments):
		return nil, fmt.Errorf("index is %d, expected 0 to %d", parsed.Index, len(s.environments)-1)
	case parsed.Command == commandSummary:
		return s.environments[parsed.Index].Summary()
	case parsed.Directory == "":
		return nil, errors.New("directory is missing or empty")
	}
	return s.environments[parsed.Index].SaveRun(ctx, parsed.Directory)
}

// writeTimesteps writes s.timesteps with one call of Write.
func (s *server) writeTimesteps() error {
	actionCount := len(s.task.Actions)
	if !s.options.IsBinary {
		var reply response
		for i := range s.timesteps {
			reply.Timesteps = append(reply.Timesteps, convertToJSONTimestep(&s.timesteps[i], actionCount))
		}
		return s.writeLine(reply)
	}

	s.frame = append(s.frame[:0], binaryFrameTag)
	for i := range s.timesteps {
		s.frame = appendBinaryTimestep(s.frame, &s.timesteps[i], actionCount)
	}
	_, err := s.output.Write(s.frame)
	return err
}

func (s *server) writeError(err error, isFatal bool) error {
	code := "bad_request"
	switch {
	case errors.Is(err, environment.ErrInvalidAction):
		code = "invalid_action"
	case errors.Is(err, environment.ErrInvalidRun):
		code = "invalid_run"
	}
	return s.writeLine(response{Error: err.Error(), Code: code, IsFatal: isFatal})
}

func (s *server) writeLine(message any) error {
	line, err := json.Marshal(message, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = s.output.Write(append(line, '\n'))
	return err
}
