package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/engine/p2p"
	"github.com/wavetank/wavetank/examples"
	"github.com/wavetank/wavetank/scenario"
)

// completionByFlagName contains the shell completion of the flags that have the same values in every command.
var completionByFlagName = map[string]cobra.CompletionFunc{
	"log":    newFixedCompletion(logLevels...),
	"engine": newFixedCompletion(p2p.EngineName, memory.EngineName),
	"clock":  newFixedCompletion(clockVirtual, clockWall),
	"set":    completeOverride,
	"vary":   completeOverride,
	"sample": completeOverride,
}

// newFixedCompletion returns a completion that offers values, and no file names.
func newFixedCompletion(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// registerFlagCompletions applies [completionByFlagName] to cmd and to all of its descendants.
func registerFlagCompletions(cmd *cobra.Command) {
	for flagName, completeFlag := range completionByFlagName {
		if cmd.LocalFlags().Lookup(flagName) != nil {
			// The call fails only if the flag already has a completion, which then takes precedence.
			_ = cmd.RegisterFlagCompletionFunc(flagName, completeFlag)
		}
	}

	for _, subcommand := range cmd.Commands() {
		registerFlagCompletions(subcommand)
	}
}

// completeOverride completes a partial "key.path=value". Before the "=" it offers scenario keys.
// After the "=" of a key that selects a kind, it offers the registered kinds.
func completeOverride(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	typedPath, _, hasValue := strings.Cut(prefix, "=")
	typedSegments := strings.Split(typedPath, ".")
	// The last segment may be incomplete.
	completeSegments := typedSegments[:len(typedSegments)-1]

	var candidates []string
	for _, key := range scenario.ListKeys() {
		candidate := substitutePlaceholders(key.Path, completeSegments) + "="
		if hasValue && key.Path == key.KindPath+".kind" {
			candidate += key.Kind
		}
		if strings.HasPrefix(candidate, prefix) && candidate != prefix && !slices.Contains(candidates, candidate) {
			candidates = append(candidates, candidate)
		}
	}

	if hasValue {
		return candidates, cobra.ShellCompDirectiveNoFileComp
	}
	return candidates, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// substitutePlaceholders replaces the placeholders NAME (a map key) and N (a list index) in keyPath with the elements of
// typedSegments at the same positions. For example, "adversaries.NAME.kind" becomes "adversaries.mine.kind".
func substitutePlaceholders(keyPath string, typedSegments []string) string {
	segments := strings.Split(keyPath, ".")
	for i := range min(len(segments), len(typedSegments)) {
		if segments[i] == "NAME" || segments[i] == "N" {
			segments[i] = typedSegments[i]
		}
	}
	return strings.Join(segments, ".")
}

// completeExampleName offers the bundled examples whose names start with prefix. If there are none, or if prefix is empty,
// the shell completes file names.
func completeExampleName(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var candidates []string
	for _, example := range examples.All() {
		if prefix != "" && strings.HasPrefix(example.Name, prefix) {
			candidates = append(candidates, cobra.CompletionWithDesc(example.Name, example.Description))
		}
	}
	return candidates, cobra.ShellCompDirectiveDefault
}
