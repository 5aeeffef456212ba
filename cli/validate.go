package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/config"
)

// validationResult is the JSON result of wavetank validate. Its slices are non-nil, so that they are encoded as arrays.
type validationResult struct {
	IsValid  bool                `json:"valid"`
	Problems []validationProblem `json:"problems"`
	Notes    []string            `json:"notes"`
}

// validationProblem is one error in a scenario. Line and Key are zero if the error has no source position.
type validationProblem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Key     string `json:"key"`
	Message string `json:"message"`
}

func (a *app) newValidateCommand() *cobra.Command {
	var flags scenarioFlags
	cmd := &cobra.Command{
		Use:   "validate SCENARIO",
		Short: "Validate a scenario, and list all of its errors",
		Example: `  wavetank validate my.yaml
  wavetank validate my.yaml --set nodes=64 --json`,
		Args: requireOneArgument(scenarioArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.executeValidate(cmd.Context(), args[0], &flags)
		},
	}
	flags.addFlags(cmd)
	return cmd
}

func (a *app) executeValidate(ctx context.Context, scenarioName string, flags *scenarioFlags) error {
	validScenario, loadErr := flags.loadScenario(ctx, scenarioName)
	if loadErr != nil {
		// Unlike other commands, validate has a JSON result for bad input. Its text output is empty, because Execute prints loadErr.
		result := validationResult{Problems: listValidationProblems(scenarioName, loadErr), Notes: []string{}}
		printErr := a.printResult(result, func(io.Writer) {})
		return errors.Join(loadErr, printErr)
	}

	result := validationResult{IsValid: true, Problems: []validationProblem{}, Notes: validScenario.Notes()}
	return a.printResult(result, func(w io.Writer) {
		fmt.Fprintf(w, "%s is valid: %d nodes, %s, %s\n",
			scenarioName, validScenario.Nodes, validScenario.Consensus.Kind, validScenario.Duration)
		for _, note := range result.Notes {
			fmt.Fprintln(w, "note:", note)
		}
	})
}

// listValidationProblems converts loadErr, the error from loading scenarioName, to the problems of a [validationResult].
func listValidationProblems(scenarioName string, loadErr error) []validationProblem {
	configProblems, ok := errors.AsType[config.Problems](loadErr)
	if !ok {
		return []validationProblem{{File: scenarioName, Message: loadErr.Error()}}
	}

	problems := make([]validationProblem, len(configProblems))
	for i, problem := range configProblems {
		file, line := problem.Position()
		problems[i] = validationProblem{File: file, Line: line, Key: problem.Key, Message: problem.Message}
	}
	return problems
}
