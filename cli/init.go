package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/examples"
)

func (a *app) newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [NAME]",
		Short: "List the bundled examples, or print one to use as a template",
		Example: `  wavetank init
  wavetank init quickstart > my.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeExampleName,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.printResult(examples.All(), writeExampleList)
			}
			return a.printExample(args[0])
		},
	}
}

func (a *app) printExample(exampleName string) error {
	example, ok := examples.Find(exampleName)
	if !ok {
		return fmt.Errorf("no example is named %q; `wavetank init` lists the examples", exampleName)
	}
	return a.printResult(example, func(w io.Writer) { fmt.Fprint(w, example.Text) })
}

func writeExampleList(w io.Writer) {
	columns := newColumnWriter(w)
	defer columns.Flush()
	for _, example := range examples.All() {
		fmt.Fprintf(columns, "%s\t%s\n", example.Name, example.Description)
	}
}
