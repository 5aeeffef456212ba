package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/examples"
	"github.com/wavetank/wavetank/scenario"
)

// scenarioFlags are the flags that override keys of a scenario.
type scenarioFlags struct {
	// overrides are the values of --set.
	overrides []string
	// seed is the value of --seed as a normalized decimal integer, or "" if the flag is not set.
	seed string
}

// addFlags adds --set and --seed to cmd, and enables shell completion of its scenario argument.
func (f *scenarioFlags) addFlags(cmd *cobra.Command) {
	f.addOverrideFlag(cmd)
	cmd.Flags().Func("seed", "use the seed `N` instead of the scenario's", f.setSeed)
}

// addOverrideFlag is [scenarioFlags.addFlags] without --seed.
func (f *scenarioFlags) addOverrideFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.overrides, "set", nil,
		"override a key, as `key.path=value` with a YAML value; null removes the key (repeatable)")
	cmd.ValidArgsFunction = completeExampleName
}

// setSeed parses the value of --seed. It is stricter than an override, which accepts "" and "null": with those, an unset shell
// variable or a null from jq would silently give every run of a loop the same seed.
func (f *scenarioFlags) setSeed(text string) error {
	seed, err := normalizeDecimalInteger(text)
	if err != nil {
		return err
	}
	f.seed = seed
	return nil
}

// listOverrides returns the overrides in the order in which they apply. --seed is last, so it takes precedence over --set.
func (f *scenarioFlags) listOverrides() []string {
	if f.seed == "" {
		return f.overrides
	}
	return slices.Concat(f.overrides, []string{"seed=" + f.seed})
}

// loadScenario opens a scenario file or a bundled example, applies the overrides, and validates the result.
func (f *scenarioFlags) loadScenario(ctx context.Context, scenarioName string) (*scenario.Scenario, error) {
	source, err := openScenarioSource(ctx, scenarioName)
	if err != nil {
		return nil, err
	}
	return callInterruptibly(ctx, func() (*scenario.Scenario, error) { return source.Resolve(f.listOverrides()...) })
}

// findBundledExample returns the text of the bundled example that scenarioName refers to.
// A file with that name takes precedence over the example, but a directory does not.
func findBundledExample(scenarioName string) (text string, ok bool) {
	example, ok := examples.Find(scenarioName)
	if !ok || isNonDirectoryFile(scenarioName) {
		return "", false
	}
	return example.Text, true
}

// openScenarioSource parses scenarioName, which is the path of a file or the name of a bundled example.
func openScenarioSource(ctx context.Context, scenarioName string) (*scenario.Source, error) {
	if text, ok := findBundledExample(scenarioName); ok {
		return scenario.Parse(scenarioName, []byte(text))
	}
	if _, err := os.Stat(scenarioName); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither a file nor a bundled example; `wavetank init` lists the examples", scenarioName)
	}
	return callInterruptibly(ctx, func() (*scenario.Source, error) { return scenario.Open(scenarioName) })
}
