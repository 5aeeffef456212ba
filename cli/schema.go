package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/scenario"
)

func (a *app) newSchemaCommand() *cobra.Command {
	var isMarkdownOutput bool
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of scenario files, for editors",
		Example: `  wavetank schema > wavetank.schema.json
  wavetank schema --markdown`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema := scenario.BuildSchema()
			if !isMarkdownOutput {
				return a.printJSON(schema)
			}
			// --json takes precedence over --markdown.
			return a.printResult(schema, func(w io.Writer) { fmt.Fprint(w, scenario.FormatKeyReference()) })
		},
	}
	cmd.Flags().BoolVar(&isMarkdownOutput, "markdown", false, "print a Markdown table of all keys instead")
	return cmd
}
