package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
)

func (a *app) newPolicyCommand() *cobra.Command {
	return newCommandGroup("policy", "Show, sign, verify and export a trained policy",
		a.newPolicyShowCommand(),
		a.newPolicyKeygenCommand(),
		a.newPolicySignCommand(),
		a.newPolicyVerifyCommand(),
		a.newPolicyExportCommand(),
	)
}

// openPolicy reads a policy, and verifies it with integrityCheck. policyName is a path, or the name of a controller that has a
// bundled policy. A file with that name takes precedence over the bundled policy, but a directory does not.
func openPolicy(policyName string, integrityCheck rl.IntegrityCheck) (*rl.LoadedPolicy, error) {
	if defenseagent.HasShippedPolicy(policyName) && !isNonDirectoryFile(policyName) {
		return defenseagent.OpenShippedPolicy(policyName, integrityCheck)
	}
	return integrityCheck.OpenPolicy(policyName)
}

// policyDescription is the JSON result of wavetank policy show.
type policyDescription struct {
	Hash string  `json:"hash"`
	Task rl.Task `json:"task"`
	// LayerWidths are the sizes of the input layer, the hidden layers and the output layer.
	LayerWidths []int             `json:"widths"`
	Totals      rl.TrainingTotals `json:"trained"`
	// FixedPointStatus is "fits", or the reason why the policy cannot be converted to fixed point.
	FixedPointStatus string            `json:"fixed_point"`
	Settings         rl.Settings       `json:"settings"`
	Notes            map[string]string `json:"notes"`
}

func (a *app) newPolicyShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show POLICY",
		Short: "Print a policy's hash, task, network and training totals",
		Example: `  wavetank policy show trained/policy.json
  wavetank policy show dqn`,
		Args: requireOneArgument(policyArgumentDescription),
		RunE: func(_ *cobra.Command, args []string) error { return a.executePolicyShow(args[0]) },
	}
}

func (a *app) executePolicyShow(policyName string) error {
	policy, err := openPolicy(policyName, rl.IntegrityCheck{})
	if err != nil {
		return err
	}

	description := policyDescription{
		Hash:             policy.Hash,
		Task:             policy.Task,
		LayerWidths:      slices.Concat([]int{len(policy.Task.Features)}, policy.Settings.Hidden, []int{len(policy.Task.Actions)}),
		Totals:           policy.Trained,
		FixedPointStatus: "fits",
		Settings:         policy.Settings,
		Notes:            policy.Notes,
	}
	if _, err := policy.ToFixedPoint(); err != nil {
		description.FixedPointStatus = err.Error()
	}
	return a.printResult(description, description.writeText)
}

// writeText quotes the free-form strings of the policy. The file is untrusted, and they could otherwise imitate lines of the output.
func (d policyDescription) writeText(w io.Writer) {
	columns := newColumnWriter(w)
	defer columns.Flush()

	fmt.Fprintf(columns, "hash\t%s\n", d.Hash)
	fmt.Fprintf(columns, "task\t%q\n", d.Task.Name)
	fmt.Fprintf(columns, "features\t%q\n", d.Task.Features)
	fmt.Fprintf(columns, "actions\t%q\n", d.Task.Actions)
	fmt.Fprintf(columns, "network\t%v, dueling %t, scaling %s\n", d.LayerWidths, d.Settings.Dueling, d.Settings.Scaling.Kind)
	fmt.Fprintf(columns, "fixed point\t%s\n", d.FixedPointStatus)
	fmt.Fprintf(columns, "trained\t%s, from seed %d\n", formatTrainingTotals(d.Totals), d.Settings.Seed)
	for _, key := range slices.Sorted(maps.Keys(d.Notes)) {
		fmt.Fprintf(columns, "note\t%q: %q\n", key, d.Notes[key])
	}
}

func (a *app) newPolicyExportCommand() *cobra.Command {
	var modelPath string
	cmd := &cobra.Command{
		Use:   "export POLICY --onnx FILE",
		Short: "Write a policy as an ONNX model",
		Long: `Writes a policy as a float32 ONNX model that includes the scaler. Its input "state" is a batch of unscaled
states, and its output "q" is the value of each action.`,
		Example: "  wavetank policy export trained/policy.json --onnx policy.onnx",
		Args:    requireOneArgument(policyArgumentDescription),
		RunE:    func(_ *cobra.Command, args []string) error { return a.executePolicyExport(args[0], modelPath) },
	}
	cmd.Flags().StringVar(&modelPath, "onnx", "", "write the model to `FILE`, which must not exist")
	return cmd
}

func (a *app) executePolicyExport(policyName, modelPath string) error {
	if modelPath == "" {
		return errors.New("policy export needs --onnx, the file to write")
	}

	policy, err := openPolicy(policyName, rl.IntegrityCheck{})
	if err != nil {
		return err
	}
	return a.writePolicyArtifact(policy, modelPath, policy.ExportONNX())
}

// policyArtifactResult is the JSON result of a command that derives a file from a policy.
type policyArtifactResult struct {
	PolicyHash string `json:"hash"`
	Path       string `json:"file"`
}

// writePolicyArtifact writes content, a signature or a model derived from policy, to path, and prints the result.
// It fails if path exists.
func (a *app) writePolicyArtifact(policy *rl.LoadedPolicy, path string, content []byte) error {
	if err := trace.WriteNewFile(path, content, 0o666); err != nil {
		return err
	}
	return a.printResult(policyArtifactResult{PolicyHash: policy.Hash, Path: path}, func(w io.Writer) {
		fmt.Fprintf(w, "wrote %s, for the policy %s\n", path, policy.Hash)
	})
}
